#pragma once

// The gradients of the magnitude and the angle of a number. Both are 0 at 0.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// `self / abs(self)`.
Tensor direction(const Tensor& self);
Tensor phase_gradient(const Tensor& grad, const Tensor& self);

}  // namespace opyard::autograd
