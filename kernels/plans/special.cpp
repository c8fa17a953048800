#include "kernels/plans/special.h"

#include <opyard/kernel/check.h>

namespace opyard::kernels {

PointwisePlan<functors::Polygamma> plan_polygamma(std::int64_t n, const Tensor& self) {
  OPYARD_CHECK(n >= 0 && n <= 170, "'n' must be from 0 to 170, whose factorial a float64 holds, but it is {}",
               n);
  return plan_with_parameters<functors::Polygamma>({{"self", self}, {"n", n}});
}

PointwisePlan<functors::IncompleteGamma> plan_incomplete_gamma(const Tensor& self, const Tensor& other,
                                                               bool is_upper) {
  return plan_with_parameters<functors::IncompleteGamma, 2>(
      {{"self", self}, {"other", other}, {"is_upper", Scalar(is_upper)}});
}

PointwisePair<functors::Mantissa, functors::Exponent> plan_frexp(const Tensor& self) {
  PointwisePair<functors::Mantissa, functors::Exponent> plan;
  plan.first.describe_and_bind(traits::floats, {{"self", self}});
  plan.second.describe_and_bind(traits::floats, {{"self", self}});
  plan.second.is_flat = false;  // Its answers are converted.
  for (TensorSpec& result : plan.results) {
    result = plan.first.result;
    result.overwrites = Overwrites::Nothing;
  }
  plan.results[1].dtype = ScalarType::Int32;
  return plan;
}

PointwisePlan<functors::NextAfter, functors::NextHalf> plan_nextafter(const Tensor& self,
                                                                      const Tensor& other) {
  const Operand operands[] = {{"self", self}, {"other", other}};
  PointwisePlan<functors::NextAfter, functors::NextHalf> plan;
  plan.describe(traits::floats, operands);
  if (plan.promoted == computed_dtype(plan.promoted)) {
    plan.use<functors::NextAfter>(operands);
    return plan;
  }
  const bool is_float16 = plan.promoted == ScalarType::Float16;
  plan.use<functors::NextHalf>({operands[0],
                                operands[1],
                                {"relative_step", is_float16 ? 0x1.4p-11 : 0x1.4p-8},
                                {"least", is_float16 ? 0x1p-24 : 0x1p-133},
                                {"largest", largest_finite(plan.promoted)}});
  return plan;
}

}  // namespace opyard::kernels
