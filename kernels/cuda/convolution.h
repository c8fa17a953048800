#pragma once

#include <vector>

#include "kernels/cuda/plans/convolution_problem.h"

namespace opyard::kernels::cuda {

Tensor convolution(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
                   IntList padding, IntList dilation, bool transposed, IntList output_padding,
                   std::int64_t groups);

ConvolutionGradients convolution_backward(const Tensor& grad_output, const Tensor& input,
                                          const Tensor& weight, std::optional<IntList> bias_sizes,
                                          IntList stride, IntList padding, IntList dilation, bool transposed,
                                          IntList output_padding, std::int64_t groups,
                                          const std::vector<bool>& output_mask);

/// For a problem that suits cuDNN. Returns false, having done nothing, if it has no engine for it.
bool convolve_with_cudnn(const ConvolutionProblem& problem, const ConvolutionData& data);

/// For any contiguous problem of int64, float32 or float64, with a thread for each element of the result.
void convolve_directly(const ConvolutionProblem& problem, const ConvolutionData& data);

}  // namespace opyard::kernels::cuda
