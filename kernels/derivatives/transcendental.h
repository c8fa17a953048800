#pragma once

// Slopes whose plain formulas would overflow.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// `x / (x * x + y * y)`, with no square that overflows or underflows. It is 0 at the origin.
Tensor angle_slope(const Tensor& x, const Tensor& y);
/// `rsqrt(x * x + 1)`, likewise.
Tensor asinh_slope(const Tensor& x);

}  // namespace opyard::autograd
