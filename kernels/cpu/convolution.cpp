#include "kernels/cpu/convolution.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

/// Below this many multiplications, generating code and rearranging the tensors is not worth while.
constexpr std::int64_t min_onednn_work = 1 << 16;
/// The rows of the unfolded matrix of a 3x3 kernel over 16 channels.
constexpr std::int64_t max_cheap_rows = 144;
/// With fewer positions than this, each weight is used too seldom to repay a copy.
constexpr std::int64_t min_turned_positions = 256;

std::int64_t positions_of(const Convolution& sizes) {
  return sizes.batch * sizes.volume(&ConvolutionAxis::output);
}

bool suits_onednn(const Convolution& sizes) {
  // Its kernels assume that every window meets the input, and that none is left out.
  const auto is_usual = [](const ConvolutionAxis& axis) {
    return axis.padding < axis.reach() && axis.reach() <= axis.input && axis.stride <= axis.input &&
           axis.output == (axis.input + 2 * axis.padding - axis.reach()) / axis.stride + 1;
  };
  const std::int64_t weights =
      sizes.groups * sizes.outputs * sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  return !sizes.transposed && positions_of(sizes) >= min_onednn_work / weights &&
         std::ranges::all_of(sizes.axes, is_usual);
}

/// Unfolding leaves the weights and the result where they lie, while oneDNN rearranges both. That wins where
/// the unfolded matrix has few rows or few columns, or a stride keeps it small.
bool is_cheap_to_unfold(const Convolution& sizes) {
  const std::int64_t elements = sizes.volume(&ConvolutionAxis::kernel);
  return sizes.groups == 1 &&
         (sizes.inputs < 8 || sizes.inputs * elements <= max_cheap_rows || elements == 1 ||
          positions_of(sizes) <= sizes.outputs || sizes.axes[2].stride > 1);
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

Tensor turned_weight(const Convolution& sizes, const Tensor& weight) {
  Dims shape(weight.sizes());
  shape[0] = sizes.groups * sizes.outputs;
  shape[1] = sizes.inputs;
  const Tensor source = staged_input(weight, weight.dtype());
  Tensor result = make_tensor(shape, weight.dtype());
  const std::int64_t area = sizes.volume(&ConvolutionAxis::kernel);
  visit_opaque(weight.dtype(), [&]<class T>() {
    const auto* const from = static_cast<const T*>(source.raw_data());
    auto* const to = static_cast<T*>(result.raw_data());
    // Several rows at a time, so that both sides are read and written in long pieces.
    constexpr std::int64_t band = 16;
    parallel_for_each((shape[0] - 1) / band + 1, band * sizes.inputs * area, [&](std::int64_t index) {
      for (std::int64_t input = 0; input < sizes.inputs; ++input) {
        for (std::int64_t row = index * band; row < std::min(shape[0], (index + 1) * band); ++row) {
          const T* const kernel =
              from +
              ((row / sizes.outputs * sizes.inputs + input) * sizes.outputs + row % sizes.outputs) * area;
          std::reverse_copy(kernel, kernel + area, to + (row * sizes.inputs + input) * area);
        }
      }
    });
  });
  return result;
}

void convolve_contiguous(const ConvolutionCall& call) {
  if (call.out.dtype() == ScalarType::Float32) {
    if (suits_winograd(call.sizes) && convolve_by_winograd(call)) return;
    if (suits_onednn(call.sizes) && !is_cheap_to_unfold(call.sizes) && convolve_with_onednn(call)) return;
  }
  convolve_unfolded(call);
}

}  // namespace

Tensor convolution(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
                   IntList padding, IntList dilation, bool transposed, IntList output_padding,
                   std::int64_t groups) {
  const Convolution sizes =
      checked_convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding, groups);
  Tensor out = convolution_result(sizes, input, weight);
  if (out.numel() > 0) convolve(sizes, out, input, weight, bias);
  return out;
}

void convolve(const Convolution& sizes, const Tensor& out, const Tensor& input, const Tensor& weight,
              OptionalTensor bias) {
  if (gains_by_turning(sizes)) {
    convolve(turned(sizes), out, input, turned_weight(sizes, weight), bias);
    return;
  }
  const ScalarType dtype = staging_dtype(out.dtype());
  const auto call_in = [&](MemoryFormat format) {
    const bool is_like_out = (format == MemoryFormat::Contiguous) == out.is_contiguous();
    return ConvolutionCall{sizes, is_like_out ? staged_result(out, dtype) : make_tensor(out.sizes(), dtype),
                           staged_input(input, dtype, format), staged_input(weight, dtype, format),
                           bias ? staged_input(*bias, dtype) : Tensor()};
  };
  if (dtype == ScalarType::Float32 && out.dim() == 4 && !out.is_contiguous() && suits_onednn(sizes)) {
    const ConvolutionCall call = call_in(MemoryFormat::ChannelsLast);
    if (convolve_with_onednn(call)) {
      unstage(out, call.out);
      return;
    }
  }
  const ConvolutionCall call = call_in(MemoryFormat::Contiguous);
  convolve_contiguous(call);
  unstage(out, call.out);
}

}  // namespace opyard::kernels::cpu
