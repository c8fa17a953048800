#include "kernels/plans/activations.h"

namespace opyard::kernels {

ClampPlan plan_hardtanh(const Tensor& self, Scalar min_val, Scalar max_val) {
  const Operand input{"self", self};
  const ScalarType dtype = promoted_dtype(traits::numbers, {&input, 1});
  // The bounds of integers are truncated.
  const auto limit = [&](const Operand& bound) -> Operand {
    if (is_floating_point(dtype)) return bound;
    check_fits(bound, ScalarType::Int64);
    return {bound.name, bound.scalar.to_int()};
  };
  const Operand min = limit({"min_val", min_val});
  return plan_bounded(traits::numbers, input, min, limit({"max_val", max_val}));
}

PointwisePlan<functors::ThresholdBackward> plan_threshold_backward(const Tensor& grad_output,
                                                                   const Tensor& self, Scalar threshold) {
  // As in PyTorch, the result has the strides of `self`.
  const Operand operands[] = {{"self", self}, {"grad_output", grad_output}, {"threshold", threshold}};
  PointwisePlan<functors::ThresholdBackward> plan;
  plan.describe(functors::ThresholdBackward::traits, operands);
  plan.use<functors::ThresholdBackward>({operands[1], operands[0], operands[2]});
  return plan;
}

bool is_tanh_approximation(std::string_view approximate) {
  OPYARD_CHECK(approximate == "none" || approximate == "tanh",
               R"('approximate' must be "none" or "tanh", but it is "{}")", approximate);
  return approximate == "tanh";
}

}  // namespace opyard::kernels
