#include <algorithm>

#include <aten/kernels/convolution.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/convolution.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/convolution.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

void check_convolved_ranks(std::int64_t spatial_dims, const Tensor& input, const Tensor& weight) {
  constexpr std::string_view names[] = {"length", "height, width", "depth, height, width"};
  const std::int64_t ndim = spatial_dims + 2;
  OPYARD_CHECK(input.dim() == ndim - 1 || input.dim() == ndim,
               "'input' must have shape [batch, channels, {}], with or without the batch, not {}",
               names[spatial_dims - 1], input.sizes());
  OPYARD_CHECK(weight.dim() == ndim, "'weight' must have {} dimensions, but has shape {}", ndim,
               weight.sizes());
}

/// It is transposed if it has an `output_padding`.
Tensor convolve(std::int64_t spatial_dims, const Tensor& input, const Tensor& weight, OptionalTensor bias,
                IntList stride, IntList padding, IntList dilation, std::int64_t groups,
                std::optional<IntList> output_padding = {}) {
  check_convolved_ranks(spatial_dims, input, weight);
  if (is_complex(input.dtype())) {
    check_same_dtype("input", input, "weight", weight);
    if (bias) check_same_dtype("input", input, "bias", *bias);
    const auto of_parts = [&](const Tensor& x, const Tensor& w, OptionalTensor b) {
      return convolve(spatial_dims, x, w, b, stride, padding, dilation, groups, output_padding);
    };
    const Tensor x = opyard::real(input);
    const Tensor y = opyard::imag(input);
    const Tensor u = opyard::real(weight);
    const Tensor v = opyard::imag(weight);
    return opyard::complex(
        opyard::sub(of_parts(x, u, bias ? opyard::real(*bias) : Tensor()), of_parts(y, v, {})),
        opyard::add(of_parts(x, v, bias ? opyard::imag(*bias) : Tensor()), of_parts(y, u, {})));
  }
  const bool has_batch = input.dim() == weight.dim();
  const Dims none(spatial_dims, 0);
  const Tensor result =
      opyard::convolution(has_batch ? input : opyard::unsqueeze(input, 0), weight, bias, stride, padding,
                          dilation, output_padding.has_value(), output_padding.value_or(none), groups);
  return has_batch ? result : opyard::squeeze(result, 0);
}

/// With a padding that is "valid", which is none, or that keeps the size the "same".
Tensor convolve_by_mode(std::int64_t spatial_dims, const Tensor& input, const Tensor& weight,
                        OptionalTensor bias, IntList stride, std::string_view padding, IntList dilation,
                        std::int64_t groups) {
  OPYARD_CHECK(padding == "valid" || padding == "same",
               R"('padding' must be "valid" or "same", but it is "{}")", padding);
  Dims both_sides(spatial_dims, 0);
  if (padding == "valid")
    return convolve(spatial_dims, input, weight, bias, stride, both_sides, dilation, groups);
  check_convolved_ranks(spatial_dims, input, weight);
  OPYARD_CHECK(std::ranges::count(stride, 1) == std::ssize(stride),
               R"('stride' is {}, but must be 1 for the 'padding' "same")", stride);
  OPYARD_CHECK(dilation.size() == 1 || std::ssize(dilation) == spatial_dims,
               "'dilation' is {}, but must have the length 1 or {}", dilation, spatial_dims);
  // A convolution pads both sides alike, so what is left over of an odd amount is added first, at the end.
  Dims left_over(2 * spatial_dims, 0);
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const std::int64_t total = std::max<std::int64_t>(
        checked_sum(0, weight.size(2 + i) - 1, dilation[dilation.size() == 1 ? 0 : i]), 0);
    both_sides[i] = total / 2;
    left_over[2 * (spatial_dims - i) - 1] = total % 2;
  }
  const bool is_even = std::ranges::count(left_over, 1) == 0;
  return convolve(spatial_dims, is_even ? input : opyard::constant_pad_nd(input, left_over), weight, bias,
                  stride, both_sides, dilation, groups);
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

Tensor conv3d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups) {
  return convolve(3, input, weight, bias, stride, padding, dilation, groups);
}

Tensor conv1d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
              std::string_view padding, IntList dilation, std::int64_t groups) {
  return convolve_by_mode(1, input, weight, bias, stride, padding, dilation, groups);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
              std::string_view padding, IntList dilation, std::int64_t groups) {
  return convolve_by_mode(2, input, weight, bias, stride, padding, dilation, groups);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
              std::string_view padding, IntList dilation, std::int64_t groups) {
  return convolve_by_mode(3, input, weight, bias, stride, padding, dilation, groups);
}

Tensor conv_transpose1d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
                        IntList padding, IntList output_padding, std::int64_t groups, IntList dilation) {
  return convolve(1, input, weight, bias, stride, padding, dilation, groups, output_padding);
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
                        IntList padding, IntList output_padding, std::int64_t groups, IntList dilation) {
  return convolve(2, input, weight, bias, stride, padding, dilation, groups, output_padding);
}

Tensor conv_transpose3d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
                        IntList padding, IntList output_padding, std::int64_t groups, IntList dilation) {
  return convolve(3, input, weight, bias, stride, padding, dilation, groups, output_padding);
}

Tensor thnn_conv2d(const Tensor& self, const Tensor& weight, IntList kernel_size, OptionalTensor bias,
                   IntList stride, IntList padding) {
  check_dtype("self", self.dtype(), dtypes::standard);
  OPYARD_CHECK(self.dim() == 4, "'self' has shape {}, but must be [batch, channels, height, width]",
               self.sizes());
  OPYARD_CHECK(kernel_size.size() == 2, "'kernel_size' is {}, but must have the length 2", kernel_size);
  const Dims kernels(
      IntList{weight.dim() > 0 ? weight.size(0) : 0, self.size(1), kernel_size[0], kernel_size[1]});
  OPYARD_CHECK(weight.dim() == 2 ? weight.size(1) == count_of(IntList(kernels).subspan(1))
                                 : weight.sizes() == IntList(kernels),
               "'weight' has shape {}, but must have {}, or a row for each of those kernels", weight.sizes(),
               kernels);
  return convolve(2, self, weight.dim() == 2 ? opyard::reshape(weight, kernels) : weight, bias, stride,
                  padding, {1}, 1);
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
