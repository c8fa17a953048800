#pragma once

// The parts of the derivatives in schemas/numerics.yaml and schemas/special.yaml that are too long for them.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// The gradient of `own` in the logarithm of the sum of two powers, whose base has this logarithm.
Tensor log_sum_gradient(const Tensor& grad, const Tensor& own, const Tensor& other, double log_base);
/// `dividend / x`, but `limit` where `x` is 0.
Tensor quotient_or(const Tensor& dividend, const Tensor& x, double limit);
Tensor direction_gradient(const Tensor& grad, const Tensor& x, const Tensor& direction);
Tensor sinc_slope(const Tensor& x, const Tensor& sinc);
/// The density at `x` of the gamma distribution of the shape `a`.
Tensor gamma_density(const Tensor& a, const Tensor& x, ScalarType dtype);

}  // namespace opyard::autograd
