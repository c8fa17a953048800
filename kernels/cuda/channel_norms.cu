// Group norm and batch norm. Both take moments, make a table of how to rescale each channel, and apply it.

#include <cmath>

#include <opyard/tensor/memory.h>

#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/norms.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/cuda/reduce.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cuda {
namespace {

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

/// An input with elements, on its way to a result that is contiguous or channels-last.
class Channels {
 public:
  Channels(const Normalized& results, const Tensor& input, std::int64_t samples, std::int64_t channels)
      : results_(results) {
    const Tensor& out = std::get<0>(results);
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
                        .saved_means = Elements::of(std::get<1>(results_)),
                        .saved_inverse_deviations = Elements::of(std::get<2>(results_))};
    visit_dtype<dtypes::floating>(
        input_.dtype(), [&]<class T>() { rescale<T>(std::get<0>(results_), input_, sets, recipe); });
  }

 private:
  const Normalized& results_;
  Tensor input_;
};

Moments train(const Normalized& results, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
              double eps) {
  const Channels channels(results, input, input.size(0), input.size(1));
  Moments moments = channels.batch_moments();
  channels.normalize(Channels::By::Batch, moments, weight, bias, eps);
  return moments;
}

Normalized inferred(Normalized results, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                    const Tensor& running_mean, const Tensor& running_var, double eps) {
  if (input.numel() == 0) return results;
  Channels(results, input, input.size(0), input.size(1))
      .normalize(Channels::By::Running, {packed_if_given(running_mean), packed_if_given(running_var)}, weight,
                 bias, eps);
  return results;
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

Normalized group_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias, std::int64_t samples,
                      std::int64_t channels, std::int64_t positions, std::int64_t groups, double eps) {
  Normalized results = meta::group_norm(input, weight, bias, samples, channels, positions, groups, eps);
  if (input.numel() == 0) return results;
  const Channels staged(results, input, samples, channels);
  staged.normalize(Channels::By::Groups, staged.group_moments(groups), weight, bias, eps);
  return results;
}

Normalized batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                      const Tensor& running_mean, const Tensor& running_var, bool training, double momentum,
                      double eps) {
  Normalized results =
      meta::batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps);
  if (!training) return inferred(results, input, weight, bias, running_mean, running_var, eps);
  // Neither may change if the other is on another device.
  device_data(running_mean);
  device_data(running_var);
  const Moments moments = train(results, input, weight, bias, eps);
  const std::int64_t terms = input.numel() / input.size(1);
  const auto count = static_cast<double>(terms);
  update(running_mean, 1 - momentum, moments.means, momentum);
  // The running variance is the unbiased one.
  update(running_var, 1 - momentum, moments.variances, momentum * count / (count - 1));
  return results;
}

Normalized batch_norm_no_stats(const Tensor& input, OptionalTensor weight, OptionalTensor bias, bool training,
                               double momentum, double eps) {
  Normalized results = meta::batch_norm_no_stats(input, weight, bias, training, momentum, eps);
  train(results, input, weight, bias, eps);
  return results;
}

Normalized batch_norm_no_training(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                                  const Tensor& running_mean, const Tensor& running_var, double momentum,
                                  double eps) {
  return inferred(meta::batch_norm_no_training(input, weight, bias, running_mean, running_var, momentum, eps),
                  input, weight, bias, running_mean, running_var, eps);
}

}  // namespace opyard::kernels::cuda
