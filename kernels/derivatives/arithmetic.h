#pragma once

// The parts of the derivatives in schemas/arithmetic.yaml that are too long for it. Like those of every
// family, they are made of dispatched operators, so they serve every backend and have gradients themselves.

#include <optional>

#include <opyard/layers/derivative.h>
#include <opyard/value/scalar.h>

namespace opyard::autograd {

/// `grad` itself if `factor` is 1.
Tensor scaled(const Tensor& grad, Scalar factor);
Scalar conjugate(Scalar number);
/// The share of the operand that `loses` where it does. A tie is shared evenly.
Tensor extremum_gradient(const Tensor& grad, const Tensor& loses, const Tensor& ties);
Tensor base_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent);
Tensor base_gradient(const Tensor& grad, const Tensor& base, Scalar exponent);
Tensor exponent_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent, const Tensor& power);
Tensor exponent_gradient(const Tensor& grad, Scalar base, const Tensor& exponent, const Tensor& power);
Tensor clamp_gradient(const Tensor& grad, const Tensor& self, std::optional<Scalar> min,
                      std::optional<Scalar> max);
Gradients clamp_gradients(const Tensor& grad, const Tensor& self, OptionalTensor min, OptionalTensor max);
/// `x / (x * x + y * y)`, with no square that overflows or underflows. It is 0 at the origin.
Tensor angle_slope(const Tensor& x, const Tensor& y);

}  // namespace opyard::autograd
