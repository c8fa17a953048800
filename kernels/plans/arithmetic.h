#pragma once

// The plans of the arithmetic operators that are more than one functor.

#include <optional>
#include <string_view>

#include "kernels/plans/logic.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/unary.h"

namespace opyard::kernels {

namespace functors {
#include "kernels/plans/arithmetic_functors.inc"
}  // namespace functors

/// The factor of `other` in a sum of this dtype: `alpha`, or for a difference its negation.
Scalar checked_alpha(Scalar alpha, ScalarType dtype, bool negate);
void check_not_bool(const Operand& operand);

/// `Functor` is Add or Sub, and `other` a tensor or a Scalar. It is inline for the commonest call on small
/// tensors.
template <class Functor, class Other>
[[gnu::always_inline]] inline PointwisePlan<Functor, functors::AddScaled> plan_sum(const Tensor& self,
                                                                                   const Other& other,
                                                                                   Scalar alpha) {
  constexpr bool subtracts = std::same_as<Functor, functors::Sub>;
  const Operand operands[] = {{"self", self}, {"other", other}};
  if constexpr (subtracts) {
    for (const Operand& operand : operands) check_not_bool(operand);
  }
  PointwisePlan<Functor, functors::AddScaled> plan;
  plan.describe(Functor::traits, operands);
  if (is_integer_one(alpha)) [[likely]] {
    plan.template use<Functor>(operands);
  } else {
    plan.template use<functors::AddScaled>(
        {operands[0], operands[1], {"alpha", checked_alpha(alpha, plan.promoted, subtracts)}});
  }
  return plan;
}

using DivisionPlan = PointwisePlan<functors::Div, functors::FloorDiv, functors::TruncDiv, functors::Trunc>;
DivisionPlan plan_division(const Operand (&operands)[2], std::optional<std::string_view> rounding_mode);

using PowerPlan =
    PointwisePlan<functors::Pow, functors::Ge, functors::Mul, functors::Cube, functors::Reciprocal,
                  functors::InverseSquare, functors::Sqrt, functors::Rsqrt>;
PowerPlan plan_pow(const Tensor& self, Scalar exponent);
PointwisePlan<functors::Pow> plan_pow(Scalar self, const Tensor& exponent);

using ClampPlan = PointwisePlan<functors::Clamp, functors::Maximum, functors::Minimum>;
/// At least one of the bounds must be given.
ClampPlan plan_bounded(Traits traits, const Operand& self, std::optional<Operand> min,
                       std::optional<Operand> max);
ClampPlan plan_clamp(const Tensor& self, std::optional<Scalar> min, std::optional<Scalar> max);
/// By reference, since the plan points into them.
ClampPlan plan_clamp(const Tensor& self, const OptionalTensor& min, const OptionalTensor& max);

enum class Side : std::uint8_t { Lower, Upper };

/// Each operand of a maximum is a lower bound of the result, and each of a minimum an upper one.
ClampPlan plan_extremum(Side side, const Tensor& self, const Tensor& other);

}  // namespace opyard::kernels
