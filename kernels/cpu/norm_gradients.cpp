// Each norm takes two sums over every set of elements that share statistics, and then combines the gradient
// with the input. No cut into blocks depends on the number of threads, so no result does.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/column_blocks.h"
#include "kernels/cpu/elementwise.h"
#include "kernels/cpu/norm_gradient_loops.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
#include "kernels/cpu/workspace.h"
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

/// One call, whose small tensors are contiguous and of the type `T`. One of the norms fills all three
/// gradients.
template <class T>
class Backward {
 public:
  Backward(const NormBackwardPlan& norm, const Operands& operands)
      : norm_(norm),
        operands_(operands),
        of_weight_(room_for(1, norm.weight_sizes, dtype_of<T>)),
        of_bias_(room_for(2, norm.weight_sizes, dtype_of<T>)),
        ones_(operands.weight || norm.sizes.size() == 2 ? 0 : of_weight_.numel(), 1),
        mean_(staged(operands.mean)),
        rstd_(staged(operands.rstd)),
        weight_(operands.weight ? staged(*operands.weight)
                : ones_.empty() ? nullptr
                                : ones_.data()),
        d_weight_(of_weight_.data<T>()),
        d_bias_(of_bias_.data<T>()) {
    if (operands.input.numel() > 0) find_scales(operands.mean.numel());
    const bool is_plain = !scales_.defined() && operands.grad_out.dtype() == operands.input.dtype();
    const ScalarType dtype = is_plain ? operands.input.dtype() : dtype_of<T>;
    const MemoryFormat format = is_plain ? norm.format : MemoryFormat::Contiguous;
    of_input_ = room_for(0, operands.input.sizes(), dtype, format);
    g_ = staged_input(operands.grad_out, dtype, format);
    x_ = staged_input(operands.input, dtype, format);
    loops_ = &norm_gradient_loops<T>(dtype);
    if (!scales_.defined()) return;
    x_ = scaled(x_.data<T>(), norm_.sizes);
    mean_ = staged(scaled(mean_, norm_.statistics));
  }

  void layer_norm() const { normalized_rows(norm_.sizes[0], 1, norm_.sizes[1], 1); }

  void batch_norm() const {
    const int64_t samples = norm_.sizes[0];
    const int64_t channels = norm_.sizes[1];
    const int64_t plane = of_input_.is_contiguous() ? norm_.sizes[2] : 1;
    if (has_tiny_planes(samples, plane)) {
      batch_norm_of_columns(channels, plane);
      return;
    }
    parallel_for(0, channels, grain_size / (samples * plane), [&](int64_t first, int64_t end) {
      const Workspace memory(samples, sizeof(Sums));
      for (int64_t channel = first; channel < end; ++channel) {
        const GradientRows matrix = rows_at(channel * plane, samples, plane, channels * plane);
        loops_->sum_rows(memory.data<Sums>(), matrix, mean_[channel]);
        Sums total{};
        for (const Sums& sums : std::span(memory.data<Sums>(), samples)) add(total, sums);
        loops_->combine_rows(corrected(matrix), finish_channel(channel, total), nullptr);
      }
    });
  }

  void group_norm() const {
    const int64_t samples = norm_.sizes[0];
    const int64_t channels = norm_.sizes[1] * norm_.sizes[2];
    if (of_input_.is_contiguous() && has_tiny_planes(samples, norm_.sizes[3])) {
      normalized_rows(samples, norm_.sizes[1], norm_.sizes[2], norm_.sizes[3]);
      return;
    }
    // Those of each channel of each sample.
    const Workspace memory(samples * channels, sizeof(Sums));
    auto* const sums = memory.data<Sums>();
    of_input_.is_contiguous() ? group_norm_of_rows(sums) : group_norm_of_columns(sums);
    for (int64_t sample = 1; sample < samples; ++sample) {
      for (int64_t i = 0; i < channels; ++i) add(sums[i], sums[sample * channels + i]);
    }
    for (int64_t i = 0; i < channels; ++i) set_parameters(i, sums[i], 1);
  }

  void clear_parameters() const {
    for (int64_t i = 0; i < of_weight_.numel(); ++i) set_parameters(i, {}, 0);
  }

  void finish() const {
    if (norm_.is_wanted[0] && scales_.defined()) {
      T* const dx = of_input_.data<T>();
      std::copy_n(scaled(dx, norm_.sizes).template data<T>(), of_input_.numel(), dx);
    }
    for (std::size_t i = 0; const Tensor* gradient : {&of_input_, &of_weight_, &of_bias_}) {
      if (norm_.is_wanted[i]) unstage(*operands_.results[i], *gradient);
      ++i;
    }
  }

 private:
  Tensor room_for(std::size_t result, IntList sizes, ScalarType dtype,
                  MemoryFormat format = MemoryFormat::Contiguous) const {
    return norm_.is_wanted[result] ? staged_result(*operands_.results[result], dtype, format)
                                   : TensorSpec(sizes, dtype, {}, format).allocate();
  }

  const T* staged(const Tensor& tensor) {
    return inputs_.emplace_back(staged_input(tensor, dtype_of<T>)).template data<T>();
  }

  /// The loops take the square of an inverse deviation, and sums of the input. Where those could leave the
  /// range of `T`, the set is scaled by a power of two to a deviation near 1. Only the gradient of the input
  /// changes.
  void find_scales(int64_t sets) {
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
  }

  Tensor scaled(const T* numbers, IntList sizes) const {
    const Tensor borrowed = from_blob(const_cast<T*>(numbers), sizes, {.dtype = dtype_of<T>});
    const auto plan = plan_pointwise<functors::Mul>({{"self", borrowed}, {"other", scales_}});
    const Tensor product = plan.result.allocate();
    run(plan, product);
    return product;
  }

  GradientRows rows_at(int64_t offset, int64_t rows, int64_t columns, int64_t stride) const {
    return {
        element_at(of_input_, offset), element_at(g_, offset), element_at(x_, offset), rows, columns, stride};
  }

  /// Outside training the input takes no part, not even if it is infinite.
  GradientRows corrected(GradientRows matrix) const {
    if (!norm_.train) matrix.x = nullptr;
    return matrix;
  }

  static void add(Sums& total, const Sums& sums, double factor = 1) {
    total.plain += sums.plain * factor;
    total.centred += sums.centred * factor;
  }

  void set_parameters(int64_t index, const Sums& total, double rstd) const {
    d_weight_[index] = static_cast<T>(total.centred * rstd);
    d_bias_[index] = static_cast<T>(total.plain);
  }

  /// For a set of `count` elements, given the sums of their gradients times the weight. Its `scale` leaves
  /// out the weight.
  GradientTerms<T> terms_of(int64_t set, const Sums& total, int64_t count) const {
    const double rstd = rstd_[set];
    const double factor = -rstd / static_cast<double>(count);
    return {rstd_[set], mean_[set], static_cast<T>(total.centred * rstd * factor * rstd),
            static_cast<T>(total.plain * factor)};
  }

  GradientTerms<T> finish_channel(int64_t channel, const Sums& total) const {
    set_parameters(channel, total, rstd_[channel]);
    const Sums weighted{total.plain * weight_[channel], total.centred * weight_[channel]};
    GradientTerms<T> terms =
        norm_.train ? terms_of(channel, weighted, norm_.sizes[0] * norm_.sizes[2]) : GradientTerms<T>{};
    terms.scale = rstd_[channel] * weight_[channel];
    return terms;
  }

  /// Given the sums of each channel of a group, which become its parts of the gradients of the parameters.
  GradientTerms<T> finish_group(int64_t set, const T* weights, Sums* sums) const {
    const double rstd = rstd_[set];
    Sums total{};
    for (int64_t i = 0; i < norm_.sizes[2]; ++i) {
      add(total, sums[i], weights[i]);
      sums[i].centred *= rstd;
    }
    return terms_of(set, total, norm_.sizes[2] * norm_.sizes[3]);
  }

  /// Each sample has `groups` rows with statistics of their own, of `width` channels of `plane` elements.
  void normalized_rows(int64_t samples, int64_t groups, int64_t width, int64_t plane) const {
    const int64_t columns = width * plane;
    const int64_t padded = whole_cache_lines(columns * int64_t{sizeof(T)}) / int64_t{sizeof(T)};
    const int64_t count = norm_.is_wanted[1] || norm_.is_wanted[2] ? groups * padded : 0;
    const Workspace spread(plane > 1 ? groups * columns : 0, sizeof(T));
    for (int64_t i = 0; plane > 1 && i < groups * width; ++i)
      std::fill_n(spread.data<T>() + i * plane, plane, weight_[i]);

    const int64_t height = std::clamp<int64_t>(samples / 16, 16, 128);
    const int64_t blocks = (samples + height - 1) / height;
    const Workspace memory(blocks * 2 * count, sizeof(T));
    parallel_for_each(blocks, height * groups * (columns + 32), [&](int64_t block) {
      T* const part = count > 0 ? memory.data<T>() + block * 2 * count : nullptr;
      const int64_t row = block * height * groups;
      std::fill_n(part, 2 * count, 0);
      loops_->layer_norm(
          rows_at(row * columns, std::min(height * groups, samples * groups - row), columns, columns),
          {{part, part + count},
           padded,
           groups,
           plane > 1 ? spread.data<T>() : weight_,
           mean_ + row,
           rstd_ + row});
    });
    for (int64_t group = 0; count > 0 && group < groups; ++group) {
      const T* const first = memory.data<T>() + group * padded;
      add_up(d_bias_ + group * width, first, blocks, 2 * count, width, plane);
      add_up(d_weight_ + group * width, first + count, blocks, 2 * count, width, plane);
    }
  }

  /// Sets `width` totals, each of `plane` adjacent columns in all the rows of `parts`.
  static void add_up(T* totals, const T* parts, int64_t rows, int64_t stride, int64_t width, int64_t plane) {
    if (rows == 1 && plane == 1) {
      std::copy_n(parts, width, totals);
      return;
    }
    constexpr int64_t room = 512;
    double sums[room];
    for (int64_t first = 0; first < width; first += room / plane) {
      const int64_t count = std::min(room / plane, width - first);
      std::fill_n(sums, count * plane, 0);
      for (int64_t row = 0; row < rows; ++row) {
        const T* const part = parts + row * stride + first * plane;
#pragma omp simd
        for (int64_t i = 0; i < count * plane; ++i) sums[i] += part[i];
      }
      for (int64_t i = 0; i < count; ++i)
        totals[first + i] =
            static_cast<T>(std::accumulate(sums + i * plane + 1, sums + (i + 1) * plane, sums[i * plane]));
    }
  }

  void group_norm_of_rows(Sums* sums) const {
    const int64_t groups = norm_.sizes[1];
    const int64_t width = norm_.sizes[2];
    const int64_t plane = norm_.sizes[3];
    parallel_for_each(norm_.sizes[0] * groups, width * plane, [&](int64_t set) {
      const T* const weights = weight_ + set % groups * width;
      const GradientRows matrix = rows_at(set * width * plane, width, plane, plane);
      loops_->sum_rows(sums + set * width, matrix, mean_[set]);
      loops_->combine_rows(matrix, finish_group(set, weights, sums + set * width), weights);
    });
  }

  /// The gradient of the matrix at `offset`, whose columns are `channels` times `plane` adjacent ones.
  /// `set_centres(centres)` sets those of the channels, and given their sums `set_terms(terms, sums)` the
  /// rest.
  template <class SetCentres, class SetTerms>
  void differentiate_columns(int64_t offset, const ColumnBlocks& blocks, int64_t channels, int64_t plane,
                             Sums* sums, const SetCentres& set_centres, const SetTerms& set_terms) const {
    const int64_t length = blocks.width();
    const Workspace memory((4 + 2 * blocks.bands()) * length, sizeof(T));
    T* const table = memory.data<T>();
    T* const parts = table + 4 * length;
    const GradientTerms<T*> terms{table, table + length, table + 2 * length, table + 3 * length};
    const auto for_each_block = [&](const auto& body) {
      parallel_for_each(blocks.size(), blocks.block_area(), [&](int64_t index) {
        const ColumnBlocks::Block block = blocks[index];
        body(rows_at(offset + block.offset, block.rows, block.columns, length), block.band,
             block.first_column);
      });
    };
    set_centres(terms.centre);
    blocks.spread(terms.centre, plane);
    for_each_block([&](const GradientRows& matrix, int64_t band, int64_t column) {
      T* const part = parts + 2 * band * length + column;
      loops_->sum_columns({part, part + length}, matrix, terms.centre + column);
    });
    std::fill_n(sums, channels, Sums{});
    blocks.for_each_run([&](int64_t band, int64_t column, int64_t /*rows*/) {
      for (int64_t position = 0; position < plane; ++position) {
        const T* const part = parts + 2 * band * length + column + position;
        for (int64_t i = 0; i < channels; ++i) add(sums[i], {part[i * plane], part[length + i * plane]});
      }
    });
    set_terms(terms, sums);
    for (T* const row : {terms.scale, terms.slope, terms.shift}) blocks.spread(row, plane);
    for_each_block([&](const GradientRows& matrix, int64_t /*band*/, int64_t i) {
      loops_->combine_columns(corrected(matrix),
                              {terms.scale + i, terms.centre + i, terms.slope + i, terms.shift + i});
    });
  }

  void batch_norm_of_columns(int64_t channels, int64_t plane) const {
    const Workspace memory(channels, sizeof(Sums));
    differentiate_columns(
        0, ColumnBlocks(x_.numel() / (channels * plane), channels * plane), channels, plane,
        memory.data<Sums>(), [&](T* centres) { std::copy_n(mean_, channels, centres); },
        [&](const GradientTerms<T*>& table, const Sums* sums) {
          for (int64_t i = 0; i < channels; ++i) {
            const GradientTerms<T> terms = finish_channel(i, sums[i]);
            table.scale[i] = terms.scale;
            table.slope[i] = terms.slope;
            table.shift[i] = terms.shift;
          }
        });
  }

  void group_norm_of_columns(Sums* all_sums) const {
    const int64_t groups = norm_.sizes[1];
    const int64_t width = norm_.sizes[2];
    const int64_t channels = groups * width;
    const int64_t area = channels * norm_.sizes[3];
    const ColumnBlocks blocks(norm_.sizes[3], channels);
    parallel_tasks(norm_.sizes[0], area, [&](int64_t sample) {
      const auto set_centres = [&](T* centres) {
        for (int64_t group = 0; group < groups; ++group) {
          const T mean = mean_[sample * groups + group];
#pragma omp simd
          for (int64_t i = group * width; i < (group + 1) * width; ++i) centres[i] = mean;
        }
      };
      const auto set_terms = [&](const GradientTerms<T*>& table, Sums* sums) {
        for (int64_t group = 0, first = 0; group < groups; ++group, first += width) {
          const GradientTerms<T> terms = finish_group(sample * groups + group, weight_ + first, sums + first);
#pragma omp simd
          for (int64_t i = first; i < first + width; ++i) {
            table.scale[i] = terms.scale * weight_[i];
            table.slope[i] = terms.slope;
            table.shift[i] = terms.shift;
          }
        }
      };
      differentiate_columns(sample * area, blocks, channels, 1, all_sums + sample * channels, set_centres,
                            set_terms);
    });
  }

  const NormBackwardPlan& norm_;
  const Operands& operands_;
  Tensor of_weight_;
  Tensor of_bias_;
  Tensor scales_;               ///< Of each set, if any is scaled.
  std::vector<T> ones_;         ///< Stands in for an absent weight, except in a layer norm.
  std::vector<Tensor> inputs_;  ///< Owns what the pointers below read.
  const T* mean_;
  const T* rstd_;
  const T* weight_;
  T* d_weight_;
  T* d_bias_;
  // These three have the dtype of the loops, and are contiguous or channels-last alike.
  Tensor of_input_;
  Tensor g_;
  Tensor x_;
  const NormGradientLoops<T>* loops_;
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
