#include "kernels/cpu/convolution.h"

#include <algorithm>

#include <opyard/tensor/memory.h>

#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::string_view op = "aten::convolution";

/// Below this many multiplications, generating code and rearranging the tensors is not worth while.
constexpr std::int64_t min_onednn_work = 1 << 16;

std::int64_t positions_of(const Convolution& sizes) {
  return sizes.batch * sizes.volume(&ConvolutionAxis::output);
}

bool suits_onednn(const Convolution& sizes) {
  // Its kernels assume that every window meets the input.
  const auto is_usual = [](const ConvolutionAxis& axis) {
    return axis.padding < axis.reach() && axis.reach() <= axis.input && axis.stride <= axis.input;
  };
  const std::int64_t weights =
      sizes.groups * sizes.outputs * sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  return !sizes.transposed && positions_of(sizes) >= min_onednn_work / weights &&
         std::ranges::all_of(sizes.axes, is_usual);
}

/// Unfolding leaves the weights and the result where they lie, while oneDNN rearranges both. That wins where
/// the unfolded matrix has few rows or few columns, or a stride keeps it small.
bool is_cheap_to_unfold(const Convolution& sizes) {
  return sizes.groups == 1 && (sizes.inputs < 8 || sizes.volume(&ConvolutionAxis::kernel) == 1 ||
                               positions_of(sizes) <= sizes.outputs || sizes.axes[2].stride > 1);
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
  const Convolution sizes = checked_convolution(op, input, weight, bias, stride, padding, dilation,
                                                transposed, output_padding, groups);
  Tensor out = convolution_result(sizes, input, weight);
  if (out.numel() == 0) return out;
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
      return out;
    }
  }
  const ConvolutionCall call = call_in(MemoryFormat::Contiguous);
  convolve_contiguous(call);
  unstage(out, call.out);
  return out;
}

}  // namespace opyard::kernels::cpu
