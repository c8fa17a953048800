#pragma once

// The plans of the activations that have parameters.

#include <string_view>

#include "kernels/plans/arithmetic.h"

namespace opyard::kernels {

namespace functors {
#include "kernels/plans/activations_functors.inc"
}  // namespace functors

/// The operands after the first are parameters, which take no part in promotion.
template <class Functor>
PointwisePlan<Functor> plan_activation(const Operand (&operands)[Functor::arity]) {
  PointwisePlan<Functor> plan;
  plan.describe(Functor::traits, {operands[0]});
  for (const Operand& operand : operands) {
    check_dtype(operand.name, operand.dtype(), dtypes::standard);
    check_fits(operand, computed_dtype(plan.promoted));
  }
  plan.template use<Functor>(operands);
  return plan;
}

ClampPlan plan_hardtanh(const Tensor& self, Scalar min_val, Scalar max_val);
PointwisePlan<functors::ThresholdBackward> plan_threshold_backward(const Tensor& grad_output,
                                                                   const Tensor& self, Scalar threshold);

/// Whether gelu's `approximate` asks for tanh.
bool is_tanh_approximation(std::string_view approximate);

template <class Exact, class WithTanh>
PointwisePlan<Exact, WithTanh> plan_gelu(const Operand (&operands)[Exact::arity],
                                         std::string_view approximate) {
  PointwisePlan<Exact, WithTanh> plan;
  plan.describe_and_bind(Exact::traits, operands);
  plan.functor = is_tanh_approximation(approximate) ? 1 : 0;
  return plan;
}

}  // namespace opyard::kernels
