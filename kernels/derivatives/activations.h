#pragma once

// The gradients of activations that have no backward operator.

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::autograd {

Tensor elu_gradient(const Tensor& grad, const Tensor& self, Scalar alpha, Scalar scale, Scalar input_scale);

}  // namespace opyard::autograd
