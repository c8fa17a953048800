#include <aten/kernels/convolution.h>
#include <opyard/aten/ops/convolution.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::composite {
namespace {

Tensor convolve(std::int64_t spatial_dims, const Tensor& input, const Tensor& weight, OptionalTensor bias,
                IntList stride, IntList padding, IntList dilation, std::int64_t groups) {
  const std::int64_t ndim = spatial_dims + 2;
  OPYARD_CHECK(input.dim() == ndim - 1 || input.dim() == ndim,
               "'input' must have shape [batch, channels, {}], with or without the batch, not {}",
               spatial_dims == 1 ? "length" : "height, width", input.sizes());
  OPYARD_CHECK(weight.dim() == ndim, "'weight' must have {} dimensions, but has shape {}", ndim,
               weight.sizes());
  const Tensor batch = input.dim() == ndim ? input : opyard::unsqueeze(input, 0);
  const Tensor result = opyard::convolution(batch, weight, bias, stride, padding, dilation, false,
                                            Dims(spatial_dims, 0), groups);
  return input.dim() == ndim ? result : opyard::squeeze(result, 0);
}

/// Sets `gradient` from the start of `computed`, which goes on wherever a stride left some of its input
/// unread.
void deliver(const Tensor& gradient, const Tensor& computed) {
  opyard::copy_(gradient,
                make_view(computed, gradient.sizes(), computed.strides(), computed.storage_offset()));
}

Tensor input_gradient(const Convolution& sizes, const Tensor& grad_output, const Tensor& weight) {
  const std::int64_t rank = weight.dim() - 2;
  const Dims unread = sizes.along(rank, [&](const ConvolutionAxis& axis) {
    return sizes.transposed ? 0 : (axis.input + 2 * axis.padding - axis.reach()) % axis.stride;
  });
  return opyard::convolution(grad_output, weight, {}, sizes.along(rank, &ConvolutionAxis::stride),
                             sizes.along(rank, &ConvolutionAxis::padding),
                             sizes.along(rank, &ConvolutionAxis::dilation), !sizes.transposed, unread,
                             sizes.groups);
}

/// For `y = convolution(x, w)`. With samples and channels exchanged, `y` is a kernel that slides over `x`, by
/// the dilation and with the stride between its taps.
Tensor weight_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y) {
  const std::int64_t rank = x.dim() - 2;
  Dims separate(IntList{sizes.batch, sizes.groups, sizes.inputs});
  Dims together(IntList{sizes.inputs, sizes.groups * sizes.batch});
  for (const std::int64_t size : x.sizes().subspan(2)) {
    separate.push_back(size);
    together.push_back(size);
  }
  const Tensor by_channel = opyard::reshape(opyard::transpose(opyard::reshape(x, separate), 0, 2), together);
  const Tensor sums = opyard::convolution(
      by_channel, opyard::transpose(y, 0, 1), {}, sizes.along(rank, &ConvolutionAxis::dilation),
      sizes.along(rank, &ConvolutionAxis::padding), sizes.along(rank, &ConvolutionAxis::stride), false, {0},
      sizes.groups);
  return opyard::transpose(sums, 0, 1);
}

}  // namespace

Tensor conv1d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups) {
  return convolve(1, input, weight, bias, stride, padding, dilation, groups);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups) {
  return convolve(2, input, weight, bias, stride, padding, dilation, groups);
}

/// Each gradient as a convolution of the other two tensors.
std::tuple<Tensor, Tensor, Tensor> convolution_backward(const Tensor& grad_output, const Tensor& input,
                                                        const Tensor& weight,
                                                        std::optional<IntList> /*bias_sizes*/, IntList stride,
                                                        IntList padding, IntList dilation, bool transposed,
                                                        IntList output_padding, std::int64_t groups,
                                                        const std::vector<bool>& output_mask) {
  const ConvolutionBackwardPlan plan = plan_convolution_backward(
      grad_output, input, weight, stride, padding, dilation, transposed, output_padding, groups, output_mask);
  const Tensor of_input = plan.results[0].allocate();
  const Tensor of_weight = plan.results[1].allocate();
  const Tensor of_bias = plan.results[2].allocate();
  if (input.numel() == 0) return {of_input, opyard::zero_(of_weight), opyard::zero_(of_bias)};
  if (output_mask[0]) deliver(of_input, input_gradient(plan.sizes, grad_output, weight));
  if (output_mask[1]) {
    deliver(of_weight, transposed ? weight_gradient(untransposed(plan.sizes), grad_output, input)
                                  : weight_gradient(plan.sizes, input, grad_output));
  }
  if (output_mask[2]) opyard::copy_(of_bias, opyard::sum(grad_output, all_but_channels(grad_output)));
  return {of_input, of_weight, of_bias};
}

}  // namespace opyard::kernels::composite
