#include "kernels/cpu/convolution.h"

#include <algorithm>

#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/cpu/windows.h"
#include "kernels/cpu/winograd_loops.h"
#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {
namespace {

/// Below this many multiplications, rearranging the tensors is not worth while.
constexpr std::int64_t min_rearranged_work = 1 << 12;
/// With fewer channels in a group, or in a depthwise convolution, most lanes would be idle.
constexpr std::int64_t min_lane_channels = 8;
/// An image with fewer positions than this is too small a product by itself.
constexpr std::int64_t min_unfolded_positions = 64;
/// The rows of the unfolded matrix of a 3x3 kernel over 16 channels.
constexpr std::int64_t max_cheap_rows = 144;
/// With more rows than this, the shifted lines leave the cache before they are used again.
constexpr std::int64_t max_shifted_rows = 1200;
/// With fewer positions than this, each weight is used too seldom to repay a copy.
constexpr std::int64_t min_turned_positions = 256;
constexpr std::int64_t min_packed_positions = 25;
/// With more outputs than this, the weight's gradient repays transposing the unfolded matrix.
constexpr std::int64_t max_gathered_outputs = 64;

/// docs/convolution.md describes them.
enum class Way : std::uint8_t { Unfolded, Shifted, Packed, Gathered, Depthwise };

std::int64_t positions_of(const Convolution& sizes) {
  return sizes.batch * sizes.volume(&ConvolutionAxis::output);
}

std::int64_t rows_of(const Convolution& sizes) {
  return sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
}

bool can_only_unfold(const Convolution& sizes, ScalarType dtype) {
  return dtype != ScalarType::Float32 || !has_modest_steps(sizes) ||
         positions_of(sizes) < min_rearranged_work / (sizes.groups * sizes.outputs * rows_of(sizes));
}

bool has_tiny_images(const Convolution& sizes) {
  return sizes.batch > 1 && sizes.volume(&ConvolutionAxis::output) < min_unfolded_positions;
}

/// Images of one pixel and their kernels are the same in both formats.
bool has_no_extent(const Convolution& sizes) {
  return sizes.is_pointwise() && sizes.volume(&ConvolutionAxis::input) == 1;
}

bool suits_depthwise(const Convolution& sizes, bool channels_last) {
  return is_depthwise(sizes) &&
         (channels_last || sizes.groups >= min_lane_channels || has_tiny_images(sizes));
}

/// Unfolding leaves the weights and the result where they lie, while packing rearranges both. That wins where
/// the unfolded matrix has few rows or few columns, or a stride keeps it small.
bool is_cheap_to_unfold(const Convolution& sizes) {
  return !has_tiny_images(sizes) &&
         (sizes.outputs < min_lane_channels || rows_of(sizes) == sizes.inputs ||
          positions_of(sizes) <= sizes.outputs ||
          (sizes.groups == 1 &&
           (sizes.inputs < 8 || rows_of(sizes) <= max_cheap_rows || sizes.axes[2].stride > 1)));
}

bool suits_shifts(const Convolution& sizes) {
  const double share = useful_share_of_shifts(sizes);
  // Short rows are quicker to transpose than to copy one by one.
  if (is_depthwise(sizes) && sizes.groups >= 2 * min_lane_channels)
    return share > 0.8 && sizes.axes[2].output >= 24;
  if (sizes.outputs <= min_lane_channels) return share > 0.3;
  // Each result is copied once, which a long sum must repay.
  return share > 0.85 && rows_of(sizes) > sizes.inputs && rows_of(sizes) >= sizes.outputs &&
         rows_of(sizes) <= max_shifted_rows;
}

Way way_for_channels_last(const Convolution& sizes) {
  if (is_depthwise(sizes) && sizes.groups >= min_lane_channels)
    return sizes.transposed ? Way::Depthwise : Way::Packed;
  if (sizes.is_pointwise() && (sizes.transposed || positions_of(sizes) < min_packed_positions))
    return Way::Gathered;
  const bool has_idle_lanes = sizes.outputs < min_lane_channels;
  if (has_idle_lanes && !sizes.is_pointwise() && suits_shifts(sizes)) return Way::Shifted;
  if (!sizes.transposed) return Way::Packed;
  return has_idle_lanes ? Way::Unfolded : Way::Gathered;
}

Way way_for(const Convolution& sizes, ScalarType dtype, bool channels_last) {
  if (can_only_unfold(sizes, dtype)) return Way::Unfolded;
  if (channels_last) return way_for_channels_last(sizes);
  if (suits_shifts(sizes) && (!sizes.is_pointwise() || has_tiny_images(sizes))) return Way::Shifted;
  if (suits_depthwise(sizes, channels_last)) return Way::Depthwise;
  return sizes.transposed || is_cheap_to_unfold(sizes) ? Way::Unfolded : Way::Packed;
}

Way way_for_weights(const Convolution& sizes, ScalarType dtype, bool channels_last) {
  if (can_only_unfold(sizes, dtype)) return Way::Unfolded;
  if (suits_depthwise(sizes, channels_last)) return Way::Depthwise;
  const bool has_long_runs =
      sizes.inputs >= min_lane_channels || (sizes.inputs > 1 && Windows::can_join(sizes));
  const bool gathers = channels_last ? has_long_runs || sizes.groups == 1
                                     : has_long_runs && !sizes.is_pointwise() && !has_tiny_images(sizes) &&
                                           sizes.outputs <= max_gathered_outputs;
  return gathers ? Way::Gathered : Way::Unfolded;
}

MemoryFormat format_for(Way way, MemoryFormat preferred) {
  return way == Way::Unfolded || way == Way::Shifted ? MemoryFormat::Contiguous : preferred;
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
         positions_of(sizes) >= min_turned_positions && !sizes.is_pointwise();
}

Convolution turned(Convolution sizes) {
  sizes.transposed = false;
  for (ConvolutionAxis& axis : sizes.axes) axis.padding = axis.reach() - 1 - axis.padding;
  return sizes;
}

/// Sets `to` to the weight of `turned(sizes)`. Both are contiguous.
template <class T>
void turn_weight(const Convolution& sizes, T* to, const T* from) {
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

/// `out` may leave out the last positions that the input has room for.
void convolve(const Convolution& given, MemoryFormat preferred, const Tensor& out, const Tensor& input,
              const Tensor& weight, OptionalTensor bias) {
  if (out.numel() == 0) return;
  const bool turns = gains_by_turning(given);
  const Convolution sizes = turns ? turned(given) : given;
  const ScalarType dtype = staging_dtype(out.dtype());
  const bool prefers_channels_last = preferred != MemoryFormat::Contiguous || has_no_extent(sizes);
  const Way way = way_for(sizes, dtype, prefers_channels_last);
  const MemoryFormat format = format_for(way, preferred);
  const bool channels_last = format != MemoryFormat::Contiguous || has_no_extent(sizes);

  const StagedElements maps(out, dtype, format);
  const StagedElements images(input, dtype, format);
  const StagedElements kernels(weight, dtype, format);
  const StagedElements terms(*bias, dtype, MemoryFormat::Contiguous);
  ConvolutionCall call{sizes, dtype, channels_last, maps.data(), images.load(), kernels.load(), terms.load()};
  const Workspace turned_kernels(turns ? weight.numel() : 0, static_cast<std::int64_t>(element_size(dtype)));
  if (turns && channels_last && sizes.inputs * sizes.outputs > 1) {
    turn_channels_last_weight(sizes, turned_kernels.data<float>(), kernels.data<float>());
  } else if (turns) {
    visit_staging_dtype(dtype,
                        [&]<class T>() { turn_weight(sizes, turned_kernels.data<T>(), kernels.data<T>()); });
  }
  if (turns) call.weight = turned_kernels.data();
  if (channels_last || !suits_contiguous_winograd(sizes, dtype) || !convolve_by_winograd(call)) {
    switch (way) {
      case Way::Unfolded: convolve_unfolded(call); break;
      case Way::Shifted: convolve_shifted(call); break;
      case Way::Gathered: convolve_gathered(call); break;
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
    const Way way =
        way_for_weights(sizes, dtype, plan.format != MemoryFormat::Contiguous || has_no_extent(sizes));
    const MemoryFormat format = format_for(way, plan.format);
    const StagedElements sums(of_weight, dtype, format);
    const StagedElements maps(plan.sizes.transposed ? input : grad_output, dtype, format);
    const StagedElements images(plan.sizes.transposed ? grad_output : input, dtype, format);
    const ConvolutionCall call{
        sizes,       dtype,         format != MemoryFormat::Contiguous || has_no_extent(sizes),
        maps.load(), images.load(), sums.data(),
        nullptr};
    if (way == Way::Depthwise) {
      correlate_depthwise(call);
    } else if (way == Way::Gathered) {
      correlate_gathered(call);
    } else {
      correlate_unfolded(call);
    }
    sums.store();
  }
  if (of_bias.numel() > 0) opyard::copy_(of_bias, opyard::sum(grad_output, all_but_channels(grad_output)));
}

}  // namespace opyard::kernels::cpu
