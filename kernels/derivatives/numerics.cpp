#include "kernels/derivatives/numerics.h"

#include <cmath>
#include <numbers>

#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/cos.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/lgamma.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/sigmoid.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/xlogy.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/kernel/element.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/derivatives/arithmetic.h"

namespace opyard::autograd {

Tensor log_sum_gradient(const Tensor& grad, const Tensor& own, const Tensor& other, double log_base) {
  return grad * sigmoid(scaled(to(own, grad.dtype()) - to(other, grad.dtype()), log_base));
}

// The divisor is replaced, so that no order of gradient divides by 0.
Tensor quotient_or(const Tensor& dividend, const Tensor& x, double limit) {
  const Tensor is_zero = x == 0;
  return masked_fill(dividend / masked_fill(x, is_zero, 1), is_zero, limit);
}

// Only the part of `grad` that is across the direction turns it.
Tensor direction_gradient(const Tensor& grad, const Tensor& x, const Tensor& direction) {
  if (!is_complex(x.dtype())) return zeros_like(grad);
  return quotient_or(grad - direction * direction * conj(grad), 2 * abs(x), 0);
}

// Near 0 the difference cancels, so a series takes its place.
Tensor sinc_slope(const Tensor& x, const Tensor& sinc) {
  constexpr double pi = std::numbers::pi;
  const Tensor is_near =
      abs(x) < ((ScalarType::Float64 | ScalarType::Complex128).contains(x.dtype()) ? 0.005 : 0.125);
  const Tensor angle = where(is_near, x, 0) * pi;
  const Tensor square = angle * angle;
  const Tensor series = angle * pi * ((square / -840 + 1.0 / 30) * square - 1.0 / 3);
  return where(is_near, series, (cos(x * pi) - sinc) / masked_fill(x, is_near, 1));
}

Tensor gamma_density(const Tensor& a, const Tensor& x, ScalarType dtype) {
  const Tensor shape = to(a, dtype);
  return masked_fill(exp(xlogy(shape - 1, x) - x - lgamma(shape)), x < 0, NAN);
}

}  // namespace opyard::autograd
