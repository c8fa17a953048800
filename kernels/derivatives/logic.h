#pragma once

// Gradients that a mask lets through.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// These choose, where a product with the mask would turn an infinite gradient into NaN.
Tensor only_where(const Tensor& mask, const Tensor& grad);
Tensor except_where(const Tensor& mask, const Tensor& grad);

}  // namespace opyard::autograd
