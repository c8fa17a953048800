#pragma once

// The gradients of products.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// `mm(a, b)`, column-major if `model` is, so that a weight and its gradient have the same strides.
Tensor mm_like(const Tensor& model, const Tensor& a, const Tensor& b);

}  // namespace opyard::autograd
