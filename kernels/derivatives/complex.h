#pragma once

// The gradient of the angle of a number, which is 0 at 0.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

Tensor phase_gradient(const Tensor& grad, const Tensor& self);

}  // namespace opyard::autograd
