// Each norm takes two sums over every set of elements that share statistics, and then combines the gradient
// with the input. No cut into blocks depends on the number of threads, so no result does.

#include <algorithm>
#include <cmath>
#include <vector>

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/elementwise.h"
#include "kernels/cpu/norm_gradient_loops.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/arithmetic.h"
#include "kernels/plans/norms.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;
using Sums = GradientSums<double>;

struct Operands {
  const Tensor& grad_out;
  const Tensor& input;
  const Tensor& mean;
  const Tensor& rstd;
  OptionalTensor weight;
  const Tensor* results[3];
};

/// One call, with its tensors contiguous and of the type `T`. One of the norms fills all three gradients.
template <class T>
class Backward {
 public:
  Backward(const NormBackwardPlan& norm, const Operands& operands)
      : norm_(norm),
        operands_(operands),
        of_input_(room_for(0, operands.input.sizes())),
        of_weight_(room_for(1, norm.weight_sizes)),
        of_bias_(room_for(2, norm.weight_sizes)),
        ones_(operands.weight ? 0 : of_weight_.numel(), 1),
        dx_(of_input_.data<T>()),
        g_(staged(operands.grad_out)),
        x_(staged(operands.input)),
        mean_(staged(operands.mean)),
        rstd_(staged(operands.rstd)),
        weight_(operands.weight ? staged(*operands.weight) : ones_.data()) {
    if (of_input_.numel() > 0) scale_extremes(operands.mean.numel());
  }

  void layer_norm() const {
    const int64_t columns = norm_.sizes[1];
    const std::vector<Sums> totals =
        column_sums(norm_.sizes[0], columns, [&](const GradientSums<T*>& sums, int64_t row) {
          const int64_t at = row * columns;
          loops_.layer_norm(dx_ + at, sums, g_ + at, x_ + at, columns, weight_, mean_[row], rstd_[row]);
        });
    for (int64_t column = 0; column < columns; ++column) set_parameters(column, totals[column], 1);
  }

  void batch_norm() const {
    const bool train = norm_.train;
    const int64_t samples = norm_.sizes[0];
    const int64_t channels = norm_.sizes[1];
    const int64_t length = norm_.sizes[2];
    if (length == 1) {
      batch_norm_of_columns(train);
      return;
    }
    parallel_for_each(channels, samples * length, [&](int64_t channel) {
      const auto start = [&](int64_t sample) { return (sample * channels + channel) * length; };
      Sums total{};
      for (int64_t i = 0; i < samples; ++i)
        add(total, loops_.sum(g_ + start(i), x_ + start(i), length, mean_[channel]));
      const GradientTerms<T> terms = finish_channel(channel, total, train);
      for (int64_t i = 0; i < samples; ++i)
        loops_.combine(dx_ + start(i), g_ + start(i), corrected_by(start(i), train), length, terms);
    });
  }

  void group_norm() const {
    const int64_t groups = norm_.sizes[1];
    const int64_t width = norm_.sizes[2];
    const int64_t length = norm_.sizes[3];
    std::vector<Sums> rows(norm_.sizes[0] * groups * width);
    parallel_for_each(norm_.sizes[0] * groups, width * length, [&](int64_t set) {
      const T* const weights = weight_ + set % groups * width;
      Sums total{};
      for (int64_t i = 0, row = set * width; i < width; ++i, ++row) {
        rows[row] = loops_.sum(g_ + row * length, x_ + row * length, length, mean_[set]);
        add(total, rows[row], weights[i]);
        rows[row].centred *= rstd_[set];
      }
      GradientTerms<T> terms = terms_of(set, total, width * length);
      for (int64_t i = 0, at = set * width * length; i < width; ++i, at += length) {
        terms.scale = rstd_[set] * weights[i];
        loops_.combine(dx_ + at, g_ + at, x_ + at, length, terms);
      }
    });
    for (int64_t channel = 0; channel < groups * width; ++channel) {
      Sums total{};
      for (int64_t row = channel; row < std::ssize(rows); row += groups * width) add(total, rows[row]);
      set_parameters(channel, total, 1);
    }
  }

  void clear_parameters() const {
    for (int64_t i = 0; i < of_weight_.numel(); ++i) set_parameters(i, {}, 0);
  }

  void finish() const {
    if (norm_.is_wanted[0] && scales_.defined()) {
      std::copy_n(scaled(dx_, norm_.sizes).template data<T>(), of_input_.numel(), dx_);
    }
    for (std::size_t i = 0; const Tensor* gradient : {&of_input_, &of_weight_, &of_bias_}) {
      if (norm_.is_wanted[i]) unstage(*operands_.results[i], *gradient);
      ++i;
    }
  }

 private:
  Tensor room_for(std::size_t result, IntList sizes) const {
    return norm_.is_wanted[result]
               ? staged_result(*operands_.results[result], dtype_of<T>, MemoryFormat::Contiguous)
               : make_tensor(sizes, dtype_of<T>);
  }

  const T* staged(const Tensor& tensor) {
    return inputs_.emplace_back(staged_input(tensor, dtype_of<T>)).template data<T>();
  }

  /// The loops take the square of an inverse deviation, and sums of the input. Where those could leave the
  /// range of `T`, the set is scaled by a power of two to a deviation near 1. Only the gradient of the input
  /// changes.
  void scale_extremes(int64_t sets) {
    constexpr auto limit = static_cast<T>(std::same_as<T, float> ? 0x1p30 : 0x1p250);
    const auto scale_of = [&](int64_t set) -> T {
      const T rstd = std::abs(rstd_[set]);
      if (!(rstd > limit || rstd < 1 / limit) || rstd == 0 || !std::isfinite(rstd * mean_[set])) return 1;
      return std::ldexp(T{1}, std::ilogb(rstd));
    };
    int64_t set = 0;
    while (set < sets && scale_of(set) == 1) ++set;
    if (set == sets) return;

    scales_ = make_tensor(norm_.statistics, dtype_of<T>);
    T* const rstd = inputs_.emplace_back(make_tensor({sets}, dtype_of<T>)).template data<T>();
    for (set = 0; set < sets; ++set) rstd[set] = rstd_[set] / (scales_.data<T>()[set] = scale_of(set));
    rstd_ = rstd;
    x_ = staged(scaled(x_, norm_.sizes));
    mean_ = staged(scaled(mean_, norm_.statistics));
  }

  Tensor scaled(const T* numbers, IntList sizes) const {
    const Tensor borrowed = from_blob(const_cast<T*>(numbers), sizes, {.dtype = dtype_of<T>});
    const auto plan = plan_pointwise<functors::Mul>({{"self", borrowed}, {"other", scales_}});
    const Tensor product = plan.result.allocate();
    run(plan, product);
    return product;
  }

  static void add(Sums& total, const Sums& sums, double factor = 1) {
    total.plain += sums.plain * factor;
    total.centred += sums.centred * factor;
  }

  void set_parameters(int64_t index, const Sums& total, double rstd) const {
    of_weight_.data<T>()[index] = static_cast<T>(total.centred * rstd);
    of_bias_.data<T>()[index] = static_cast<T>(total.plain);
  }

  /// For a set of `count` elements, given the sums of their gradients times the weight. It leaves out
  /// `scale`.
  GradientTerms<T> terms_of(int64_t set, const Sums& total, int64_t count) const {
    const double rstd = rstd_[set];
    const double factor = -rstd / static_cast<double>(count);
    return {0, mean_[set], static_cast<T>(total.centred * rstd * factor * rstd),
            static_cast<T>(total.plain * factor)};
  }

  GradientTerms<T> finish_channel(int64_t channel, const Sums& total, bool train) const {
    set_parameters(channel, total, rstd_[channel]);
    const Sums weighted{total.plain * weight_[channel], total.centred * weight_[channel]};
    GradientTerms<T> terms =
        train ? terms_of(channel, weighted, norm_.sizes[0] * norm_.sizes[2]) : GradientTerms<T>{};
    terms.scale = rstd_[channel] * weight_[channel];
    return terms;
  }

  /// Outside training the input takes no part, not even if it is infinite.
  const T* corrected_by(int64_t offset, bool train) const { return train ? x_ + offset : nullptr; }

  /// The totals of what `add_row(sums, row)` adds to an array of each, for every row.
  template <class AddRow>
  static std::vector<Sums> column_sums(int64_t rows, int64_t columns, const AddRow& add_row) {
    const int64_t height = std::clamp<int64_t>(rows / 16, 16, 128);
    const int64_t blocks = (rows + height - 1) / height;
    const Tensor parts = make_tensor({blocks, 2 * columns}, dtype_of<T>);
    parallel_for_each(blocks, height * columns, [&](int64_t block) {
      T* const part = parts.data<T>() + block * 2 * columns;
      std::fill_n(part, 2 * columns, 0);
      for (int64_t row = block * height; row < std::min(rows, (block + 1) * height); ++row)
        add_row({part, part + columns}, row);
    });
    std::vector<Sums> totals(columns);
    for (int64_t block = 0; block < blocks; ++block) {
      const T* const part = parts.data<T>() + block * 2 * columns;
      for (int64_t i = 0; i < columns; ++i) add(totals[i], {part[i], part[columns + i]});
    }
    return totals;
  }

  void batch_norm_of_columns(bool train) const {
    const int64_t count = norm_.sizes[1];
    const std::vector<Sums> totals =
        column_sums(norm_.sizes[0], count, [&](const GradientSums<T*>& sums, int64_t row) {
          loops_.add_each(sums, g_ + row * count, x_ + row * count, count, mean_);
        });
    std::vector<T> scales(count);
    std::vector<T> slopes(count);
    std::vector<T> shifts(count);
    for (int64_t i = 0; i < count; ++i) {
      const GradientTerms<T> terms = finish_channel(i, totals[i], train);
      scales[i] = terms.scale;
      slopes[i] = terms.slope;
      shifts[i] = terms.shift;
    }
    parallel_for_each(norm_.sizes[0], count, [&](int64_t row) {
      loops_.combine_each(dx_ + row * count, g_ + row * count, corrected_by(row * count, train), count,
                          {scales.data(), mean_, slopes.data(), shifts.data()});
    });
  }

  const NormGradientLoops<T>& loops_ = norm_gradient_loops<T>();
  const NormBackwardPlan& norm_;
  const Operands& operands_;
  Tensor of_input_;
  Tensor of_weight_;
  Tensor of_bias_;
  Tensor scales_;               ///< Of each set, if any is scaled.
  std::vector<T> ones_;         ///< Stands in for an absent weight.
  std::vector<Tensor> inputs_;  ///< Owns what the pointers below read.
  T* dx_;
  const T* g_;
  const T* x_;
  const T* mean_;
  const T* rstd_;
  const T* weight_;
};

/// Runs `fill(backward)`.
template <class Fill>
void differentiate(const NormBackwardPlan& plan, const Operands& operands, const Fill& fill) {
  const auto run_as = [&](const auto& backward) {
    operands.input.numel() > 0 ? fill(backward) : backward.clear_parameters();
    backward.finish();
  };
  operands.input.dtype() == ScalarType::Float64 ? run_as(Backward<double>(plan, operands))
                                                : run_as(Backward<float>(plan, operands));
}

Tensor inverse_deviations(const Tensor& variances, double eps) {
  Tensor numbers = make_tensor(variances.sizes(), ScalarType::Float64);
  copy_converting(numbers, variances);
  for (double& number : std::span(numbers.data<double>(), numbers.numel()))
    number = 1 / std::sqrt(number + eps);
  return numbers;
}

}  // namespace

// A layer norm.
void run(const NormBackwardPlan& plan, const Tensor& grad_out, const Tensor& input, const Tensor& mean,
         const Tensor& rstd, OptionalTensor weight, OptionalTensor /*bias*/, const Tensor& of_input,
         const Tensor& of_weight, const Tensor& of_bias) {
  differentiate(plan, {grad_out, input, mean, rstd, weight, {&of_input, &of_weight, &of_bias}},
                [](const auto& backward) { backward.layer_norm(); });
}

// A batch norm.
void run(const NormBackwardPlan& plan, const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
         OptionalTensor running_mean, OptionalTensor running_var, OptionalTensor save_mean,
         OptionalTensor save_invstd, const Tensor& of_input, const Tensor& of_weight, const Tensor& of_bias) {
  const Tensor& mean = plan.train ? *save_mean : *running_mean;
  const Tensor rstd = plan.train ? *save_invstd : inverse_deviations(*running_var, plan.eps);
  differentiate(plan, {grad_out, input, mean, rstd, weight, {&of_input, &of_weight, &of_bias}},
                [](const auto& backward) { backward.batch_norm(); });
}

// A group norm.
void run(const NormBackwardPlan& plan, const Tensor& grad_out, const Tensor& input, const Tensor& mean,
         const Tensor& rstd, OptionalTensor weight, const Tensor& of_input, const Tensor& of_weight,
         const Tensor& of_bias) {
  differentiate(plan, {grad_out, input, mean, rstd, weight, {&of_input, &of_weight, &of_bias}},
                [](const auto& backward) { backward.group_norm(); });
}

}  // namespace opyard::kernels::cpu
