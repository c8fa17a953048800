// A layer norm gives each line to a team. Group norm and batch norm take moments, make a table of how to
// rescale each channel, and apply it.

#include <cmath>
#include <limits>

#include <opyard/tensor/memory.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/lines.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/cuda/reductions.h"
#include "kernels/plans/norms.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cuda {
namespace {

template <class T>
struct LayerNorm {
  using Number = Computed<T>;
  using Numbers = typename Lines<T>::Numbers;
  static constexpr int width = Lines<T>::width;

  Lines<T> lines;
  Elements weight;  ///< This and the next may have no data.
  Elements bias;
  Elements means;
  Elements inverse_deviations;
  Number eps;

  __device__ void operator()() const {
    const auto length = static_cast<Number>(lines.length);
    const Number unit = unit_scale();
    const Number mean = lines.sum([=](Number x) { return x * unit; }) / length;
    const Number variance =
        lines.sum([=](Number x) { return (x * unit - mean) * (x * unit - mean); }) / length;
    // Beside huge equal numbers, the scaled `eps` may underflow.
    const Number scale = 1 / std::sqrt(variance == 0 ? eps : variance + eps * unit * unit);
    if (lines.leads()) {
      means.set(lines.line(), mean / unit);
      inverse_deviations.set(lines.line(), variance == 0 ? scale : scale * unit);
    }
    lines.write([&](Numbers& numbers, std::int64_t position, int size) {
      const Numbers factors = parameters(weight, position, size, 1);
      const Numbers terms = parameters(bias, position, size, 0);
#pragma unroll
      for (int i = 0; i < width; ++i) numbers[i] = (numbers[i] * unit - mean) * scale * factors[i] + terms[i];
    });
  }

 private:
  /// A power of two by which the line's squares neither overflow nor underflow. It is 1 for most.
  __device__ Number unit_scale() const {
    const auto larger = [](Number a, Number b) { return a < b ? b : a; };
    Number peak = std::sqrt(std::fabs(eps));
    lines.read([&](Number x) { peak = larger(peak, std::fabs(x)); });
    peak = merge_in_team(lines.teams, peak, larger);
    constexpr bool is_double = sizeof(Number) == sizeof(double);
    const auto limit = static_cast<Number>(is_double ? 0x1p480 : 0x1p48);
    const auto step = static_cast<Number>(is_double ? 0x1p550 : 0x1p78);
    return peak > limit ? 1 / step : peak < limit / step ? step : 1;
  }

  __device__ static Numbers parameters(const Elements& all, std::int64_t position, int size,
                                       Number otherwise) {
    if (all.data == nullptr) return Numbers::all(otherwise);
    if (all.dtype == dtype_of<Number>)
      return Numbers::load(static_cast<const Number*>(all.data) + position, 1, size);
    return Pack<T>::load(static_cast<const T*>(all.data) + position, 1, size).template as<Number>();
  }
};

/// `(x - centre) * scale + shift`
template <class Number>
struct alignas(4 * sizeof(Number)) Rescaling {
  Number centre;
  Number scale;
  Number shift;
};

/// What the table is made from. Any of the last four may have no data.
struct Recipe {
  std::int64_t channels;
  std::int64_t group_width;  ///< How many entries of the table share their statistics.
  double eps;
  bool forgives_constants;  ///< As in PyTorch's batch norm: with no `eps`, a constant channel becomes its
                            ///< bias.
  Elements means;
  Elements variances;
  Elements weight;
  Elements bias;
  Elements saved_means;
  Elements saved_inverse_deviations;

  template <class Number>
  __device__ Rescaling<Number> entry(std::int64_t i) const {
    const std::int64_t group = i / group_width;
    const auto mean = means.get<double>(group);
    const double variance = variances.get<double>(group) + eps;
    const double scale = forgives_constants && variance == 0 ? 0 : 1 / std::sqrt(variance);
    if (saved_means.data != nullptr && i % group_width == 0) {
      saved_means.set(group, mean);
      saved_inverse_deviations.set(group, scale);
    }
    return {static_cast<Number>(mean),
            static_cast<Number>(weight.data != nullptr ? scale * weight.get<double>(i % channels) : scale),
            bias.data != nullptr ? bias.get<Number>(i % channels) : 0};
  }
};

/// `input` is [samples, channels, positions], with the strides of `out`. The table has a row for each of
/// `sets`, which is 1 or the samples.
template <class T>
void rescale(const Tensor& out, const Tensor& input, std::int64_t sets, const Recipe& recipe) {
  using Entry = Rescaling<Computed<T>>;
  const Tensor scratch = make_scratch({sets, recipe.channels, sizeof(Entry)}, ScalarType::UInt8);
  auto* const table = device_data<Entry>(scratch);
  launch_each(sets * recipe.channels,
              [=] __device__(std::int64_t i) { table[i] = recipe.entry<Computed<T>>(i); });

  const Walk walk(input.sizes(),
                  {Dims(input.strides()), Dims(IntList{sets == 1 ? 0 : recipe.channels, 1, 0})},
                  full_width<T>);
  T* const to = device_data<T>(out);
  const T* const from = device_data<T>(input);
  launch_each(walk.size(), [=] __device__(std::int64_t index) {
    const Place at = walk.at<2>(index);
    auto numbers = Pack<T>::load(from + at.offsets[0], walk.step(0), at.count).template as<Computed<T>>();
    Entry by = table[at.offsets[1]];
#pragma unroll
    for (int i = 0; i < full_width<T>; ++i) {
      if (i > 0 && i < at.count && walk.step(1) != 0) by = table[at.offsets[1] + i * walk.step(1)];
      numbers[i] = (numbers[i] - by.centre) * by.scale + by.shift;
    }
    numbers.template as<T>().store(to + at.offsets[0], walk.step(0), at.count);
  });
}

struct Results {
  const Tensor& out;
  const Tensor& means;
  const Tensor& inverse_deviations;
};

/// An input with elements, on its way to a result that is contiguous or channels-last.
class Channels {
 public:
  Channels(const Results& results, const Tensor& input, std::int64_t samples, std::int64_t channels)
      : results_(results) {
    const Tensor& out = results.out;
    const bool is_contiguous = out.is_contiguous();
    const Tensor staged =
        packed(input, input.dtype(), is_contiguous ? MemoryFormat::Contiguous : apparent_format(out));
    const std::int64_t positions = out.numel() / (samples * channels);
    input_ = make_view(staged, {samples, channels, positions},
                       {channels * positions, is_contiguous ? positions : 1, is_contiguous ? 1 : channels},
                       staged.storage_offset());
  }

  Moments batch_moments() const { return moments_of(input_, DimSet(0b101)); }

  Moments group_moments(std::int64_t groups) const {
    const std::int64_t width = input_.size(1) / groups;
    return moments_of(
        make_view(input_, {input_.size(0), groups, width, input_.size(2)},
                  {input_.stride(0), width * input_.stride(1), input_.stride(1), input_.stride(2)},
                  input_.storage_offset()),
        DimSet(0b1100));
  }

  enum class By : std::uint8_t { Groups, Batch, Running };

  void normalize(By kind, const Moments& moments, OptionalTensor weight, OptionalTensor bias,
                 double eps) const {
    const Tensor factors = packed_if_given(weight);
    const Tensor terms = packed_if_given(bias);
    const std::int64_t sets = kind == By::Groups ? input_.size(0) : 1;
    const Recipe recipe{.channels = input_.size(1),
                        .group_width = sets * input_.size(1) / moments.means.numel(),
                        .eps = eps,
                        .forgives_constants = kind == By::Batch,
                        .means = Elements::of(moments.means),
                        .variances = Elements::of(moments.variances),
                        .weight = Elements::of(factors),
                        .bias = Elements::of(terms),
                        .saved_means = Elements::of(results_.means),
                        .saved_inverse_deviations = Elements::of(results_.inverse_deviations)};
    visit_dtype<dtypes::floating>(input_.dtype(),
                                  [&]<class T>() { rescale<T>(results_.out, input_, sets, recipe); });
  }

 private:
  Results results_;
  Tensor input_;
};

Moments train(const Results& results, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
              double eps) {
  const Channels channels(results, input, input.size(0), input.size(1));
  Moments moments = channels.batch_moments();
  channels.normalize(Channels::By::Batch, moments, weight, bias, eps);
  return moments;
}

/// `running = kept * running + gained * observed`
void update(const Tensor& running, double kept, const Tensor& observed, double gained) {
  const Tensor staged = packed_if_given(running);
  const Elements numbers = Elements::of(staged);
  const double* const news = device_data<double>(observed);
  launch_each(running.numel(), [=] __device__(std::int64_t i) {
    numbers.set(i, kept * numbers.get<double>(i) + gained * news[i]);
  });
  if (!staged.is_same(running)) copy_converting(running, staged);
}

}  // namespace

void run(const LayerNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& means, const Tensor& inverse_deviations) {
  if (out.numel() == 0) {
    // The statistics of an empty row are PyTorch's.
    fill_with(means, 0);
    fill_with(inverse_deviations, std::numeric_limits<double>::quiet_NaN());
    return;
  }
  const Tensor rows = packed(input, input.dtype());
  const Tensor factors = packed_if_given(weight);
  const Tensor terms = packed_if_given(bias);
  visit_dtype<dtypes::floating>(out.dtype(), [&]<class T>() {
    const Lines<T> lines(out, rows, out.numel() / means.numel(), 1);
    launch(lines.blocks(),
           LayerNorm<T>{lines, Elements::of(factors), Elements::of(terms), Elements::of(means),
                        Elements::of(inverse_deviations), static_cast<Computed<T>>(plan.eps)});
  });
}

void run(const GroupNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& means, const Tensor& inverse_deviations) {
  if (input.numel() == 0) return;
  const Channels staged({out, means, inverse_deviations}, input, plan.samples, plan.channels);
  staged.normalize(Channels::By::Groups, staged.group_moments(plan.groups), weight, bias, plan.eps);
}

void run(const BatchNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& means, const Tensor& inverse_deviations) {
  train({out, means, inverse_deviations}, input, weight, bias, plan.eps);
}

void run(const BatchNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& running_mean, const Tensor& running_var, const Tensor& out, const Tensor& means,
         const Tensor& inverse_deviations) {
  if (input.numel() == 0) return;
  const Results results{out, means, inverse_deviations};
  if (!plan.training) {
    Channels(results, input, input.size(0), input.size(1))
        .normalize(Channels::By::Running, {packed_if_given(running_mean), packed_if_given(running_var)},
                   weight, bias, plan.eps);
    return;
  }
  // Neither may change if the other is on another device.
  device_data(running_mean);
  device_data(running_var);
  const Moments moments = train(results, input, weight, bias, plan.eps);
  const std::int64_t terms = input.numel() / input.size(1);
  const auto count = static_cast<double>(terms);
  update(running_mean, 1 - plan.momentum, moments.means, plan.momentum);
  // The running variance is the unbiased one.
  update(running_var, 1 - plan.momentum, moments.variances, plan.momentum * count / (count - 1));
}

}  // namespace opyard::kernels::cuda
