#pragma once

// The parts of the derivatives in schemas/transcendental.yaml that are too long for it.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// `rsqrt(x * x + 1)`, with no square that overflows.
Tensor asinh_slope(const Tensor& x);
Tensor acosh_slope(const Tensor& x);

}  // namespace opyard::autograd
