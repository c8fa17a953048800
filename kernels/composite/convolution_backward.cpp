#include <opyard/aten/ops/convolution.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/kernel/dims.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/convolution.h"

namespace opyard::kernels::composite {
namespace {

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
  Dims apart(IntList{sizes.batch, sizes.groups, sizes.inputs});
  Dims together(IntList{sizes.inputs, sizes.groups * sizes.batch});
  for (const std::int64_t size : x.sizes().subspan(2)) {
    apart.push_back(size);
    together.push_back(size);
  }
  const Tensor by_channel = opyard::reshape(opyard::transpose(opyard::reshape(x, apart), 0, 2), together);
  const Tensor sums = opyard::convolution(
      by_channel, opyard::transpose(y, 0, 1), {}, sizes.along(rank, &ConvolutionAxis::dilation),
      sizes.along(rank, &ConvolutionAxis::padding), sizes.along(rank, &ConvolutionAxis::stride), false, {0},
      sizes.groups);
  return opyard::transpose(sums, 0, 1);
}

}  // namespace

void sum_by_channel(const Tensor& out, const Tensor& grad_output) {
  Dims others(IntList{0});
  for (std::int64_t dim = 2; dim < grad_output.dim(); ++dim) others.push_back(dim);
  opyard::copy_(out, opyard::sum(grad_output, others));
}

ConvolutionGradients convolution_backward(const Tensor& grad_output, const Tensor& input,
                                          const Tensor& weight, std::optional<IntList> /*bias_sizes*/,
                                          IntList stride, IntList padding, IntList dilation, bool transposed,
                                          IntList output_padding, std::int64_t groups,
                                          const std::vector<bool>& output_mask) {
  const Convolution sizes = checked_backward(grad_output, input, weight, stride, padding, dilation,
                                             transposed, output_padding, groups, output_mask);
  ConvolutionGradients gradients = make_gradients(grad_output, input, weight, output_mask);
  const auto& [of_input, of_weight, of_bias] = gradients;
  if (input.numel() == 0) return {of_input, opyard::zero_(of_weight), opyard::zero_(of_bias)};
  if (output_mask[0]) deliver(of_input, input_gradient(sizes, grad_output, weight));
  if (output_mask[1]) {
    deliver(of_weight, transposed ? weight_gradient(untransposed(sizes), grad_output, input)
                                  : weight_gradient(sizes, input, grad_output));
  }
  if (output_mask[2]) sum_by_channel(of_bias, grad_output);
  return gradients;
}

}  // namespace opyard::kernels::composite
