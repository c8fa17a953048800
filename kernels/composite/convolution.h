#pragma once

#include <cstdint>

#include "kernels/common/convolution_rules.h"

namespace opyard::kernels::composite {

Tensor conv2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups);

/// Each gradient as a convolution of the other two tensors.
ConvolutionGradients convolution_backward(const Tensor& grad_output, const Tensor& input,
                                          const Tensor& weight, std::optional<IntList> bias_sizes,
                                          IntList stride, IntList padding, IntList dilation, bool transposed,
                                          IntList output_padding, std::int64_t groups,
                                          const std::vector<bool>& output_mask);

}  // namespace opyard::kernels::composite
