#include "kernels/derivatives/arithmetic.h"

#include <limits>

#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/maximum.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/scalar_tensor.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/derivatives/logic.h"

namespace opyard::autograd {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

Tensor scaled(const Tensor& grad, Scalar factor) {
  return factor.to_complex() == Complex<double>(1, 0) ? grad : grad * factor;
}

Scalar conjugate(Scalar number) {
  if (!number.is_complex()) return number;
  return Complex<double>(number.to_complex().real(), -number.to_complex().imag());
}

Tensor extremum_gradient(const Tensor& grad, const Tensor& loses, const Tensor& ties) {
  return except_where(loses, where(ties, grad / 2, grad));
}

// Where the exponent is 0 the base is replaced, so that no order of gradient meets 0 to a negative power.
Tensor base_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent) {
  const Tensor power = to(exponent, grad.dtype());
  return grad * power * pow(masked_fill(base, logical_and(power == 0, base == 0), 1), power - 1);
}

Tensor base_gradient(const Tensor& grad, const Tensor& base, Scalar exponent) {
  if (const Complex<double> number = exponent.to_complex(); number.imag() != 0)
    return grad * (pow(base, Scalar(Complex<double>(number.real() - 1, number.imag()))) * exponent);
  const double power = exponent.to_double();
  if (power == 0) return zeros_like(grad);
  return grad * ((power == 2 ? base : pow(base, power - 1)) * power);
}

// 0 to any power that is not negative is taken as constant.
Tensor exponent_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent,
                         const Tensor& power) {
  return grad * power *
         log(masked_fill(to(base, grad.dtype()), logical_and(base == 0, real(exponent) >= 0), 1));
}

Tensor exponent_gradient(const Tensor& grad, Scalar base, const Tensor& exponent, const Tensor& power) {
  const Tensor number = scalar_tensor(base, {.dtype = grad.dtype(), .device = grad.device()});
  return exponent_gradient(grad, number, exponent, power);
}

Tensor clamp_gradient(const Tensor& grad, const Tensor& self, std::optional<Scalar> min,
                      std::optional<Scalar> max) {
  const Tensor above_min = min ? only_where(self > *min, grad) : grad;
  return max ? only_where(self < *max, above_min) : above_min;
}

Gradients clamp_gradients(const Tensor& grad, const Tensor& self, OptionalTensor min, OptionalTensor max) {
  if (!min || !max) {
    const Tensor& bound = min ? *min : *max;
    const Tensor ties = self == bound;
    const Tensor of_larger = extremum_gradient(grad, self < bound, ties);
    const Tensor of_smaller = extremum_gradient(grad, self > bound, ties);
    return min ? std::tuple(of_larger, of_smaller, Tensor()) : std::tuple(of_smaller, Tensor(), of_larger);
  }
  // `self` shares a tie with one bound evenly, and wins a tie with both.
  const Tensor is_ordered = *min < *max;
  const Tensor at_min = logical_and(self == *min, is_ordered);
  const Tensor at_max = logical_and(self == *max, is_ordered);
  const Tensor shares = where(logical_or(at_min, at_max), grad / 2, grad);
  return std::tuple(only_where(logical_and(self >= *min, self <= *max), shares),
                    only_where(logical_or(at_min, logical_and(self < *min, *min <= *max)), shares),
                    only_where(logical_or(at_max, logical_or(self > *max, *min > *max)), shares));
}

Tensor angle_slope(const Tensor& x, const Tensor& y) {
  const Tensor larger = maximum(abs(detach(x)), abs(detach(y)));
  const Tensor scale = masked_fill(larger, logical_or(larger == 0, larger == infinity), 1);
  const Tensor own = x / scale;
  const Tensor other = y / scale;
  return own / masked_fill(own * own + other * other, larger == 0, 1) / scale;
}

}  // namespace opyard::autograd
