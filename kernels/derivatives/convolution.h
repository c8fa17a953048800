#pragma once

// The gradients of a convolution, and of its backward operator.

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

Gradients convolution_gradients(const RecordedCall& call, const Tensor& input, const Tensor& weight);
/// Those of `grad_output`, `input` and `weight`, for convolution_backward.
Gradients convolution_backward_gradients(const RecordedCall& call, const Tensor& grad_output,
                                         const Tensor& input, const Tensor& weight);

}  // namespace opyard::autograd
