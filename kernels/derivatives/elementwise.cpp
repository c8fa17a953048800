#include <limits>

#include "kernels/derivatives/formulas.h"

namespace opyard::autograd {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

Tensor scaled(const Tensor& grad, Scalar factor) { return factor.to_double() == 1 ? grad : grad * factor; }

Tensor only_where(const Tensor& mask, const Tensor& grad) { return except_where(logical_not(mask), grad); }

Tensor except_where(const Tensor& mask, const Tensor& grad) {
  return masked_fill(grad, mask.to(ScalarType::Bool).to(grad.device()), 0);
}

Tensor extremum_gradient(const Tensor& grad, const Tensor& loses, const Tensor& ties) {
  return except_where(loses, where(ties, grad / 2, grad));
}

// Where the exponent is 0 the base is replaced, so that no order of gradient meets 0 to a negative power.
Tensor base_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent) {
  const Tensor power = exponent.to(grad.dtype());
  return grad * power * pow(masked_fill(base, logical_and(power == 0, base == 0), 1), power - 1);
}

Tensor base_gradient(const Tensor& grad, const Tensor& base, Scalar exponent) {
  const double power = exponent.to_double();
  if (power == 0) return zeros_like(grad);
  return grad * ((power == 2 ? base : pow(base, power - 1)) * power);
}

// 0 to any power that is not negative is taken as constant.
Tensor exponent_gradient(const Tensor& grad, const Tensor& base, const Tensor& exponent,
                         const Tensor& power) {
  return grad * power * log(masked_fill(base.to(grad.dtype()), logical_and(base == 0, exponent >= 0), 1));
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
  const Tensor larger = maximum(abs(x.detach()), abs(y.detach()));
  const Tensor scale = masked_fill(larger, logical_or(larger == 0, larger == infinity), 1);
  const Tensor own = x / scale;
  const Tensor other = y / scale;
  return own / masked_fill(own * own + other * other, larger == 0, 1) / scale;
}

Tensor asinh_slope(const Tensor& x) {
  const Tensor size = abs(x.detach());
  const Tensor scale = masked_fill(size, logical_or(size < 1, size == infinity), 1);
  const Tensor own = x / scale;
  return rsqrt(own * own + reciprocal(scale * scale)) / scale;
}

Tensor elu_gradient(const Tensor& grad, const Tensor& self, Scalar alpha, Scalar scale, Scalar input_scale) {
  const Tensor is_positive = self > 0;
  const Tensor slope = exp(masked_fill(self, is_positive, 0) * input_scale) * alpha * input_scale;
  return scaled(where(is_positive, grad, grad * slope), scale);
}

}  // namespace opyard::autograd
