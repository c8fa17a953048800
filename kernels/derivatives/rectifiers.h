#pragma once

// Second derivatives of activations, each times `factor`.

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::autograd {

Tensor softplus_curvature(const Tensor& factor, const Tensor& self, Scalar beta, Scalar threshold);
Tensor mish_curvature(const Tensor& factor, const Tensor& self);

}  // namespace opyard::autograd
