#include "kernels/cpu/convolution.h"

#include <algorithm>

#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/cpu/winograd_loops.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {
namespace {

/// Below this many multiplications, rearranging the tensors is not worth while.
constexpr std::int64_t min_packed_work = 1 << 12;
/// With fewer channels in a group of the result, or in a depthwise convolution, most lanes would be idle.
constexpr std::int64_t min_lane_channels = 8;
/// An image with fewer positions than this is too small a product by itself.
constexpr std::int64_t min_unfolded_positions = 64;
/// The rows of the unfolded matrix of a 3x3 kernel over 16 channels.
constexpr std::int64_t max_cheap_rows = 144;
/// With fewer positions than this, each weight is used too seldom to repay a copy.
constexpr std::int64_t min_turned_positions = 256;

std::int64_t positions_of(const Convolution& sizes) {
  return sizes.batch * sizes.volume(&ConvolutionAxis::output);
}

enum class Way : std::uint8_t { Unfolded, Packed, Depthwise };

/// Unfolding leaves the weights and the result where they lie, while packing rearranges both. That wins where
/// the unfolded matrix has few rows or few columns, or a stride keeps it small.
bool is_cheap_to_unfold(const Convolution& sizes) {
  const std::int64_t elements = sizes.volume(&ConvolutionAxis::kernel);
  if (sizes.batch > 1 && sizes.volume(&ConvolutionAxis::output) < min_unfolded_positions) return false;
  return sizes.outputs < min_lane_channels || elements == 1 || positions_of(sizes) <= sizes.outputs ||
         (sizes.groups == 1 &&
          (sizes.inputs < 8 || sizes.inputs * elements <= max_cheap_rows || sizes.axes[2].stride > 1));
}

bool suits_depthwise(const Convolution& sizes, ScalarType dtype, bool channels_last) {
  return dtype == ScalarType::Float32 && is_depthwise(sizes) &&
         (channels_last || sizes.groups >= min_lane_channels ||
          sizes.volume(&ConvolutionAxis::output) < min_unfolded_positions);
}

Way way_for(const Convolution& sizes, ScalarType dtype, bool channels_last) {
  if (suits_depthwise(sizes, dtype, channels_last))
    return channels_last && !sizes.transposed ? Way::Packed : Way::Depthwise;
  const std::int64_t weights =
      sizes.groups * sizes.outputs * sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  if (dtype != ScalarType::Float32 || sizes.transposed || !has_modest_steps(sizes) ||
      positions_of(sizes) < min_packed_work / weights)
    return Way::Unfolded;
  return channels_last || !is_cheap_to_unfold(sizes) ? Way::Packed : Way::Unfolded;
}

bool suits_contiguous_winograd(const Convolution& sizes, ScalarType dtype) {
  return dtype == ScalarType::Float32 && has_winograd_kernel(sizes) && has_winograd_images(sizes) &&
         sizes.inputs % WinogradLoops::max_lanes == 0;
}

/// With no stride, a transposed convolution is a plain one whose kernel is turned round. That has faster
/// ways, unless turning the weights costs more than they gain.
bool gains_by_turning(const Convolution& sizes) {
  const auto is_plain = [](const ConvolutionAxis& axis) {
    return axis.stride == 1 && axis.padding < axis.reach() &&
           axis.output == axis.input + axis.reach() - 1 - 2 * axis.padding;
  };
  return sizes.transposed && std::ranges::all_of(sizes.axes, is_plain) &&
         positions_of(sizes) >= min_turned_positions;
}

Convolution turned(Convolution sizes) {
  sizes.transposed = false;
  for (ConvolutionAxis& axis : sizes.axes) axis.padding = axis.reach() - 1 - axis.padding;
  return sizes;
}

/// Sets `to` to the weight of `turned(sizes)`, in this format. `from` is contiguous.
template <class T>
void turn_weight(const Convolution& sizes, T* to, const T* from, bool channels_last) {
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
        if (!channels_last) {
          std::reverse_copy(kernel, kernel + area, to + (row * sizes.inputs + input) * area);
          continue;
        }
        for (std::int64_t i = 0; i < area; ++i)
          to[(row * area + i) * sizes.inputs + input] = kernel[area - 1 - i];
      }
    }
  });
}

/// `out` may leave out the last positions that the input has room for.
void convolve(const Convolution& given, MemoryFormat preferred, const Tensor& out, const Tensor& input,
              const Tensor& weight, OptionalTensor bias) {
  if (out.numel() == 0) return;
  const bool turns = gains_by_turning(given);
  const Convolution sizes = turns ? turned(given) : given;
  const ScalarType dtype = staging_dtype(out.dtype());
  const Way way = way_for(sizes, dtype, preferred != MemoryFormat::Contiguous);
  const MemoryFormat format = way == Way::Unfolded ? MemoryFormat::Contiguous : preferred;
  const bool channels_last = format != MemoryFormat::Contiguous;

  const StagedElements maps(out, dtype, format);
  const StagedElements images(input, dtype, format);
  const StagedElements kernels(weight, dtype, turns ? MemoryFormat::Contiguous : format);
  const StagedElements terms(*bias, dtype, MemoryFormat::Contiguous);
  ConvolutionCall call{sizes, dtype, channels_last, maps.data(), images.load(), kernels.load(), terms.load()};
  const Workspace turned_kernels(turns ? weight.numel() : 0, static_cast<std::int64_t>(element_size(dtype)));
  if (turns) {
    visit_staging_dtype(dtype, [&]<class T>() {
      turn_weight(sizes, turned_kernels.data<T>(), kernels.data<T>(), channels_last);
    });
    call.weight = turned_kernels.data();
  }
  if (channels_last || !suits_contiguous_winograd(sizes, dtype) || !convolve_by_winograd(call)) {
    switch (way) {
      case Way::Unfolded: convolve_unfolded(call); break;
      case Way::Packed: convolve_packed(call); break;
      case Way::Depthwise: convolve_depthwise(call); break;
    }
  }
  maps.store();
}

/// The convolution that takes the gradient of the result to that of the input.
Convolution adjoint(const Convolution& sizes) {
  Convolution other = sizes;
  other.transposed = true;
  other = untransposed(other);
  other.transposed = !sizes.transposed;
  return other;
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
    const ScalarType dtype = staging_dtype(input.dtype());
    const Convolution sizes = untransposed(plan.sizes);
    const bool by_channels = suits_depthwise(sizes, dtype, plan.format != MemoryFormat::Contiguous);
    const MemoryFormat format = by_channels ? plan.format : MemoryFormat::Contiguous;
    const StagedElements sums(of_weight, dtype, format);
    const StagedElements maps(plan.sizes.transposed ? input : grad_output, dtype, format);
    const StagedElements images(plan.sizes.transposed ? grad_output : input, dtype, format);
    const ConvolutionCall call{
        sizes, dtype, format != MemoryFormat::Contiguous, maps.load(), images.load(), sums.data(), nullptr};
    by_channels ? correlate_depthwise(call) : correlate_unfolded(call);
    sums.store();
  }
  if (of_bias.numel() > 0) opyard::copy_(of_bias, opyard::sum(grad_output, all_but_channels(grad_output)));
}

}  // namespace opyard::kernels::cpu
