#include "kernels/plans/logic.h"

namespace opyard::kernels {
namespace {

void check_condition(std::string_view name, const Tensor& condition, DtypeSet supported) {
  OPYARD_CHECK(supported.contains(condition.dtype()),
               "'{}' must be bool, but it is {}. Compare it with 0 first.", name, condition.dtype());
}

}  // namespace

PointwisePlan<functors::Where> plan_where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  check_condition("condition", condition, ScalarType::Bool | ScalarType::UInt8);
  const Operand operands[] = {{"condition", condition}, {"self", self}, {"other", other}};
  const std::span branches = std::span(operands).subspan(1);
  PointwisePlan<functors::Where> plan;
  plan.broadcast(traits::any_dtype, operands, promoted_dtype(functors::Where::traits, branches));
  if (self.dtype() != other.dtype()) {
    for (const Operand& branch : branches) check_not_wrapped(branch, plan.promoted);
  }
  plan.use<functors::Where>(operands);
  return plan;
}

PointwisePlan<functors::Where> plan_masked_fill(const Tensor& self, const Tensor& mask, Scalar value) {
  check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  check_condition("mask", mask, ScalarType::Bool);
  const Operand operands[] = {{"self", self}, {"mask", mask}, {"value", value}};
  check_fits(operands[2], self.dtype());
  check_not_wrapped(operands[2], self.dtype());
  PointwisePlan<functors::Where> plan;
  plan.broadcast(traits::any_dtype, operands, self.dtype());
  plan.make_contiguous();
  plan.use<functors::Where>({operands[1], operands[2], operands[0]});
  return plan;
}

PointwisePlan<functors::Where> plan_masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value) {
  OPYARD_CHECK(value.dim() == 0, "'value' must have no dimensions, but has shape {}. Use where.",
               value.sizes());
  const Operand operand{"value", value};
  check_dtype("value", value.dtype(),
              is_complex(self.dtype()) ? dtypes::standard | dtypes::complex : dtypes::standard);
  // The number is only checked. The functor reads the tensor, which a backend may do later.
  const std::optional<Scalar> number = value.dtype() == self.dtype() ? std::nullopt : operand.known_number();
  PointwisePlan<functors::Where> plan = plan_masked_fill(self, mask, number.value_or(0));
  plan.operands[1] = operand;
  if (plan.result.device.is_cpu()) plan.result.device = value.device();
  return plan;
}

}  // namespace opyard::kernels
