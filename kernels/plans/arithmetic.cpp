#include "kernels/plans/arithmetic.h"

#include <limits>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// A bound of the elements of `dtype`. An integer beyond their range becomes its end if that changes nothing,
/// and is otherwise refused.
Operand checked_bound(const Operand& bound, ScalarType dtype, Side side) {
  if (!dtypes::integral.contains(dtype)) {
    check_fits(bound, dtype);
    return bound;
  }
  const std::optional<Scalar> number = bound.known_number();
  if (!number || is_in_range(*number, dtype)) return bound;
  const bool is_lower = side == Side::Lower;
  if (is_lower != (number->to_int() < 0)) check_not_wrapped(bound, dtype);
  return {bound.name, visit_dtype<dtypes::integral>(dtype, [&]<class T>() -> Scalar {
            return is_lower ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
          })};
}

void use_extremum(ClampPlan& plan, Side side, const Operand (&operands)[2], bool checks_bounds) {
  const auto bound = [&](std::size_t i) {
    return checks_bounds ? checked_bound(operands[i], plan.promoted, side) : operands[i];
  };
  if (side == Side::Lower) {
    plan.use<functors::Maximum>({bound(0), bound(1)});
  } else {
    plan.use<functors::Minimum>({bound(0), bound(1)});
  }
}

Scalar negated(Scalar number) {
  if (number.is_complex()) return Complex<double>(-number.to_complex().real(), -number.to_complex().imag());
  return number.is_float() ? Scalar(-number.to_double()) : ScalarMath<std::int64_t>::neg(number.to_int());
}

template <class Bound>
std::optional<Operand> operand_if_given(const char* name, const Bound& bound) {
  return bound ? std::optional(Operand(name, *bound)) : std::nullopt;
}

}  // namespace

Scalar checked_alpha(Scalar alpha, ScalarType dtype, bool negate) {
  OPYARD_CHECK(!alpha.is_bool() || dtype == ScalarType::Bool,
               "'alpha' is a bool, but the result is {}. Pass a number.", dtype);
  OPYARD_CHECK(!alpha.is_float() || is_floating_point(real_dtype(dtype)),
               "'alpha' is a float, but the result is {}. Pass an integer, or floating-point tensors.",
               dtype);
  check_dtype("alpha", Operand("alpha", alpha).dtype(),
              is_complex(dtype) ? dtypes::standard | dtypes::complex : dtypes::standard);
  if (negate) alpha = negated(alpha);
  check_fits({negate ? "-alpha" : "alpha", alpha}, dtype);
  return alpha;
}

void check_not_bool(const Operand& operand) {
  OPYARD_CHECK(operand.dtype() != ScalarType::Bool,
               "'{}' must hold numbers, but it is bool. Convert it, or use logical_xor or logical_not.",
               operand.name);
}

DivisionPlan plan_division(const Operand (&operands)[2], std::optional<std::string_view> rounding_mode) {
  OPYARD_CHECK(!rounding_mode || rounding_mode == "trunc" || rounding_mode == "floor",
               R"('rounding_mode' must be None, "trunc" or "floor", but it is "{}")", *rounding_mode);
  DivisionPlan plan;
  plan.describe(rounding_mode ? functors::FloorDiv::traits : functors::Div::traits, operands);
  // PyTorch rounds the quotient of two tensors to a half dtype before it truncates.
  const Tensor* const divisor = operands[1].tensor;
  plan.has_second_pass = rounding_mode == "trunc" && plan.promoted != computed_dtype(plan.promoted) &&
                         divisor != nullptr && divisor->numel() != 1;
  if (!rounding_mode || plan.has_second_pass) {
    plan.use<functors::Div>(operands);
  } else if (rounding_mode == "floor") {
    plan.use<functors::FloorDiv>(operands);
  } else {
    plan.use<functors::TruncDiv>(operands);
  }
  return plan;
}

PowerPlan plan_pow(const Tensor& self, Scalar exponent) {
  const Operand base{"self", self};
  const Operand operands[] = {base, {"exponent", exponent}};
  PowerPlan plan;
  plan.describe(traits::any_dtype | traits::complexes, operands);
  const ScalarType dtype = plan.promoted;
  // NaN is none of the powers that have a functor of their own.
  const Complex<double> number = exponent.to_complex();
  const double power = number.imag() == 0 ? number.real() : std::numeric_limits<double>::quiet_NaN();
  OPYARD_CHECK(is_floating_point(real_dtype(dtype)) || power >= 0,
               "'exponent' is {}, but {} has no negative powers. Pass a float.", exponent, dtype);
  if (dtype != ScalarType::Float32) check_fits(operands[1], dtype);
  // Roots differ from powers at -0 and -inf, and PyTorch takes them in every dtype but this.
  const bool takes_roots = dtype != ScalarType::Float16;
  if (dtype == ScalarType::Bool) {
    plan.use<functors::Ge>(operands);  // Between bools, a power is false only for 0 to the 1.
  } else if (power == 0 || power == 1) {
    // A power goes through a logarithm, which is slow, and for a complex number inexact.
    const Operand one{"exponent", Scalar(1)};
    plan.use<functors::Mul>({power == 0 ? one : base, one});
  } else if (power == 2) {
    plan.use<functors::Mul>({base, base});
  } else if (power == 3) {
    plan.use<functors::Cube>({base});
  } else if (power == -1) {
    plan.use<functors::Reciprocal>({base});
  } else if (power == -2) {
    plan.use<functors::InverseSquare>({base});
  } else if (power == 0.5 && takes_roots) {
    plan.use<functors::Sqrt>({base});
  } else if (power == -0.5 && takes_roots) {
    plan.use<functors::Rsqrt>({base});
  } else {
    plan.use<functors::Pow>(operands);
  }
  return plan;
}

PointwisePlan<functors::Pow> plan_pow(Scalar self, const Tensor& exponent) {
  auto plan = plan_pointwise<functors::Pow>({{"self", self}, {"exponent", exponent}});
  plan.make_contiguous();
  return plan;
}

ClampPlan plan_bounded(Traits traits, const Operand& self, std::optional<Operand> min,
                       std::optional<Operand> max) {
  ClampPlan plan;
  if (min && max) {
    plan.describe(traits, {self, *min, *max});
    plan.use<functors::Clamp>({self, checked_bound(*min, plan.promoted, Side::Lower),
                               checked_bound(*max, plan.promoted, Side::Upper)});
  } else if (const std::optional<Operand>& bound = min ? min : max) {
    const Operand operands[] = {self, *bound};
    plan.describe(traits, operands);
    use_extremum(plan, min ? Side::Lower : Side::Upper, operands, true);
  } else {
    OPYARD_FAIL("'min' and 'max' are both None. Pass at least one.");
  }
  return plan;
}

ClampPlan plan_clamp(const Tensor& self, std::optional<Scalar> min, std::optional<Scalar> max) {
  return plan_bounded(traits::numbers, {"self", self}, operand_if_given("min", min),
                      operand_if_given("max", max));
}

ClampPlan plan_clamp(const Tensor& self, const OptionalTensor& min, const OptionalTensor& max) {
  return plan_bounded(min && max ? traits::numbers : traits::any_dtype, {"self", self},
                      operand_if_given("min", min), operand_if_given("max", max));
}

ClampPlan plan_extremum(Side side, const Tensor& self, const Tensor& other) {
  const Operand operands[] = {{"self", self}, {"other", other}};
  ClampPlan plan;
  plan.describe(traits::any_dtype, operands);
  use_extremum(plan, side, operands, self.dtype() != other.dtype());
  return plan;
}

}  // namespace opyard::kernels
