#pragma once

#include <cstdint>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::composite {

Tensor conv1d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups);
Tensor conv2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups);

/// Sets `out` to the gradient of the bias.
void sum_by_channel(const Tensor& out, const Tensor& grad_output);

/// Each gradient as a convolution of the other two tensors.
ConvolutionGradients convolution_backward(const Tensor& grad_output, const Tensor& input,
                                          const Tensor& weight, std::optional<IntList> bias_sizes,
                                          IntList stride, IntList padding, IntList dilation, bool transposed,
                                          IntList output_padding, std::int64_t groups,
                                          const std::vector<bool>& output_mask);

}  // namespace opyard::kernels::composite
