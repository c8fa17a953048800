#pragma once

// The plan of a functor whose last operands are parameters: numbers that take no part in promotion.

#include "kernels/plans/elementwise.h"

namespace opyard::kernels {

/// Describes the result from the first `inputs` operands, which are one to three, and refuses a parameter
/// that does not fit the dtype in which it is computed.
void describe_with_parameters(ElementwisePlan& plan, Traits traits, std::span<const Operand> operands,
                              std::size_t inputs);

template <class Functor, std::size_t Inputs = 1>
PointwisePlan<Functor> plan_with_parameters(const Operand (&operands)[Functor::arity]) {
  PointwisePlan<Functor> plan;
  describe_with_parameters(plan, Functor::traits, operands, Inputs);
  plan.template use<Functor>(operands);
  return plan;
}

}  // namespace opyard::kernels
