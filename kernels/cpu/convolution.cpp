#include "kernels/cpu/convolution.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution_choice.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {
namespace {

/// With fewer positions than this, each weight is used too seldom to repay a copy.
constexpr std::int64_t min_turned_positions = 256;
/// So many output channels leave lanes idle.
constexpr std::int64_t max_few_outputs = 8;
/// Integers are tried in float32 from this many multiplications.
constexpr double min_floated_work = 1 << 14;

/// With no stride, a transposed convolution is a plain one whose kernel is turned round. That has faster
/// ways, unless turning the weights costs more than they gain.
bool gains_by_turning(const Convolution& sizes) {
  const auto is_plain = [](const ConvolutionAxis& axis) {
    return axis.stride == 1 && axis.padding < axis.reach() &&
           axis.output == axis.input + axis.reach() - 1 - 2 * axis.padding;
  };
  return sizes.transposed && std::ranges::all_of(sizes.axes, is_plain) &&
         sizes.batch * sizes.volume(&ConvolutionAxis::output) >= min_turned_positions &&
         !sizes.is_pointwise();
}

Convolution turned(Convolution sizes) {
  sizes.transposed = false;
  for (ConvolutionAxis& axis : sizes.axes) axis.padding = axis.reach() - 1 - axis.padding;
  return sizes;
}

/// Sets `to` to the weight of `turned(sizes)`. Both are contiguous.
template <class T>
void turn_contiguous_weight(const Convolution& sizes, T* to, const T* from) {
  const std::int64_t rows = sizes.groups * sizes.outputs;
  const std::int64_t area = sizes.volume(&ConvolutionAxis::kernel);
  // Several rows at a time, so that both sides are read and written in long pieces.
  constexpr std::int64_t band = 16;
  parallel_for_each((rows - 1) / band + 1, band * sizes.inputs * area, [&](std::int64_t index) {
    for (std::int64_t input = 0; input < sizes.inputs; ++input) {
      for (std::int64_t row = index * band; row < std::min(rows, (index + 1) * band); ++row) {
        const T* const kernel =
            from +
            ((row / sizes.outputs * sizes.inputs + input) * sizes.outputs + row % sizes.outputs) * area;
        std::reverse_copy(kernel, kernel + area, to + (row * sizes.inputs + input) * area);
      }
    }
  });
}

/// The same for channels-last weights, where it transposes a matrix for each element of the kernel.
void turn_channels_last_weight(const Convolution& sizes, float* to, float* from) {
  const std::int64_t area = sizes.volume(&ConvolutionAxis::kernel);
  const std::int64_t count = sizes.inputs * sizes.outputs;
  const RearrangingLoops& loops = rearranging_loops();
  parallel_for_each(sizes.groups * area, count, [&](std::int64_t index) {
    const std::int64_t element = index % area;
    const std::int64_t group = (index - element) * count;
    loops.copy({to + group + element * sizes.inputs, sizes.outputs, sizes.inputs, area * sizes.inputs},
               {from + group + (area - 1 - element) * sizes.outputs, sizes.outputs, sizes.inputs, 1,
                area * sizes.outputs});
  });
}

/// In the sizes, dtype and layout of `call`.
void turn_weight(const ConvolutionCall& call, void* to, void* from) {
  if (call.channels_last && call.sizes.inputs * call.sizes.outputs > 1) {
    turn_channels_last_weight(call.sizes, static_cast<float*>(to), static_cast<float*>(from));
    return;
  }
  visit_staging_dtype(call.dtype, [&]<class T>() {
    turn_contiguous_weight(call.sizes, static_cast<T*>(to), static_cast<T*>(from));
  });
}

/// The largest magnitude among that many floats, or NaN.
double largest_of(const void* numbers, std::int64_t count) {
  // The bits of floats that are not negative are in their order.
  std::int32_t largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int32_t bits = std::bit_cast<std::int32_t>(static_cast<const float*>(numbers)[i]) & INT32_MAX;
    largest = bits > largest ? bits : largest;
  }
  return std::bit_cast<float>(largest);
}

/// Whether every sum of a call on whole numbers is exact in float32.
bool is_exact(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const std::int64_t channels = sizes.groups * sizes.outputs;
  const std::int64_t terms = sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  const double products = static_cast<double>(terms) * largest_of(call.weight, channels * terms) *
                          largest_of(call.input, sizes.batch * sizes.groups * sizes.inputs *
                                                     sizes.volume(&ConvolutionAxis::input));
  // Winograd's transforms make larger numbers, and quarters.
  return products * (has_winograd_kernel(sizes) ? 64 : 1) +
             largest_of(call.bias, call.bias != nullptr ? channels : 0) <
         0x1p24;
}

void floats_to_integers(void* numbers, std::int64_t count) {
  using Bits [[gnu::may_alias]] = std::int32_t;
  Bits* const bits = static_cast<Bits*>(numbers);
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i)
    bits[i] = static_cast<std::int32_t>(std::bit_cast<float>(std::int32_t{bits[i]}));
}

void convolve_in_way(ConvolutionWay way, const ConvolutionCall& call) {
  switch (way) {
    case ConvolutionWay::Unfolded: convolve_unfolded(call); break;
    case ConvolutionWay::Winograd:
      if (!convolve_by_winograd(call)) convolve_unfolded(call);
      break;
    case ConvolutionWay::Shifted: convolve_shifted(call); break;
    case ConvolutionWay::AcrossSamples: convolve_across_samples(call); break;
    case ConvolutionWay::Packed: convolve_packed(call); break;
    case ConvolutionWay::Windowed: convolve_windowed(call); break;
    case ConvolutionWay::Depthwise: convolve_depthwise(call); break;
  }
}

/// Computes in `dtype`. Returns false, and leaves `out` as it was, if that would round integers.
bool convolve_as(ScalarType dtype, const Convolution& given, MemoryFormat preferred, const Tensor& out,
                 const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  const bool turns = gains_by_turning(given);
  const Convolution sizes = turns ? turned(given) : given;
  const auto [way, format, channels_last] = choose_for_result(sizes, dtype, preferred);
  const bool floats_integers = dtype != staging_dtype(out.dtype());

  const StagedElements maps(out, floats_integers ? ScalarType::Int32 : dtype, format);
  const StagedElements images(input, dtype, format);
  const StagedElements kernels(weight, dtype, format);
  const StagedElements terms(*bias, dtype, MemoryFormat::Contiguous);
  ConvolutionCall call{sizes, dtype, channels_last, maps.data(), images.load(), kernels.load(), terms.load()};
  if (floats_integers && !is_exact(call)) return false;
  const Workspace turned_kernels(turns ? weight.numel() : 0, static_cast<std::int64_t>(element_size(dtype)));
  if (turns) {
    turn_weight(call, turned_kernels.data(), call.weight);
    call.weight = turned_kernels.data();
  }
  convolve_in_way(way, call);
  if (floats_integers) floats_to_integers(call.out, out.numel());
  maps.store();
  return true;
}

/// `out` may leave out the last positions that the input has room for.
void convolve(const Convolution& sizes, MemoryFormat format, const Tensor& out, const Tensor& input,
              const Tensor& weight, OptionalTensor bias) {
  if (out.numel() == 0) return;
  if (out.dtype() == ScalarType::BFloat16 && convolve_by_pairs(sizes, out, input, weight, bias)) return;
  const ScalarType dtype = staging_dtype(out.dtype());
  const double work = static_cast<double>(out.numel()) *
                      static_cast<double>(sizes.inputs * sizes.volume(&ConvolutionAxis::kernel));
  if (dtype == ScalarType::Int64 && work >= min_floated_work &&
      convolve_as(ScalarType::Float32, sizes, format, out, input, weight, bias))
    return;
  convolve_as(dtype, sizes, format, out, input, weight, bias);
}

/// The convolution that takes the gradient of the result to that of the input.
Convolution adjoint(const Convolution& sizes) {
  Convolution other = sizes;
  other.transposed = true;
  other = untransposed(other);
  other.transposed = !sizes.transposed;
  return other;
}

void correlate_in_way(ConvolutionWay way, const ConvolutionCall& call) {
  if (way == ConvolutionWay::Depthwise) {
    correlate_depthwise(call);
  } else if (way == ConvolutionWay::Windowed) {
    correlate_windowed(call);
  } else {
    correlate_unfolded(call);
  }
}

/// Lanes hold outputs. Where those are few, this turns round the gradient of the adjoint's weights, whose
/// outputs are the inputs. Returns false if that does not gain, or if an infinity may have met the adjoint's
/// padding.
bool correlate_by_adjoint(const Convolution& sizes, MemoryFormat preferred, const Tensor& of_weight,
                          const Tensor& map, const Tensor& image) {
  constexpr ScalarType dtype = ScalarType::Float32;
  if (sizes.outputs > max_few_outputs || sizes.inputs < 2 * max_few_outputs ||
      staging_dtype(map.dtype()) != dtype || !gains_by_turning(adjoint(sizes)))
    return false;
  const Convolution other = turned(adjoint(sizes));
  const auto [way, format, channels_last] = choose_for_weights(other, dtype, preferred);
  const StagedElements maps(map, dtype, format);
  const StagedElements images(image, dtype, format);
  const Workspace turned_sums(of_weight.numel(), sizeof(float));
  correlate_in_way(way,
                   {other, dtype, channels_last, images.load(), maps.load(), turned_sums.data(), nullptr});
  if (!std::isfinite(largest_of(turned_sums.data(), of_weight.numel()))) return false;
  const StagedElements sums(of_weight, dtype, format);
  turn_weight({sizes, dtype, channels_last}, sums.data(), turned_sums.data());
  sums.store();
  return true;
}

/// Sets the gradient of the weights of a convolution that is not transposed, given that of its result.
void weight_gradient(const Convolution& sizes, MemoryFormat preferred, const Tensor& of_weight,
                     const Tensor& map, const Tensor& image) {
  const ScalarType dtype = staging_dtype(map.dtype());
  const auto [way, format, channels_last] = choose_for_weights(sizes, dtype, preferred);
  const StagedElements sums(of_weight, dtype, format);
  const StagedElements maps(map, dtype, format);
  const StagedElements images(image, dtype, format);
  correlate_in_way(way, {sizes, dtype, channels_last, maps.load(), images.load(), sums.data(), nullptr});
  sums.store();
}

}  // namespace

void run(const ConvolutionPlan& plan, const Tensor& input, const Tensor& weight, OptionalTensor bias,
         const Tensor& out) {
  convolve(plan.sizes, plan.format, out, input, weight, bias);
}

void run(const ConvolutionBackwardPlan& plan, const Tensor& grad_output, const Tensor& input,
         const Tensor& weight, const Tensor& of_input, const Tensor& of_weight, const Tensor& of_bias) {
  if (input.numel() == 0) {
    opyard::zero_(of_weight);
    opyard::zero_(of_bias);
    return;
  }
  convolve(adjoint(plan.sizes), plan.format, of_input, grad_output, weight, {});
  if (of_weight.numel() > 0) {
    const Convolution sizes = untransposed(plan.sizes);
    const Tensor& map = plan.sizes.transposed ? input : grad_output;
    const Tensor& image = plan.sizes.transposed ? grad_output : input;
    if (!correlate_by_adjoint(sizes, plan.format, of_weight, map, image))
      weight_gradient(sizes, plan.format, of_weight, map, image);
  }
  if (of_bias.numel() > 0) opyard::copy_(of_bias, opyard::sum(grad_output, all_but_channels(grad_output)));
}

}  // namespace opyard::kernels::cpu
