#include "kernels/plans/numerics.h"

#include <cmath>

namespace opyard::kernels {

double largest_finite(ScalarType dtype) {
  if (dtype == ScalarType::Float16) return 0x1.ffcp15;
  if (dtype == ScalarType::BFloat16) return 0x1.fep127;
  return dtype == ScalarType::Float32 ? std::numeric_limits<float>::max()
                                      : std::numeric_limits<double>::max();
}

NumberExtremumPlan plan_number_extremum(Side side, const Tensor& self, const Tensor& other) {
  NumberExtremumPlan plan;
  static_cast<ElementwisePlan&>(plan) = plan_extremum(side, self, other);
  plan.functor = (is_floating_point(plan.promoted) ? 0 : 2) + (side == Side::Lower ? 0 : 1);
  return plan;
}

NanToNumPlan plan_nan_to_num(const Tensor& self, std::optional<double> nan, std::optional<double> posinf,
                             std::optional<double> neginf) {
  const Operand input{"self", self};
  NanToNumPlan plan;
  plan.describe(traits::any_dtype, {input});
  if (is_floating_point(plan.promoted)) {
    const double largest = largest_finite(plan.promoted);
    plan.use<functors::NanToNum>({input,
                                  {"nan", nan.value_or(0)},
                                  {"posinf", posinf.value_or(largest)},
                                  {"neginf", neginf.value_or(-largest)}});
  } else {
    plan.use<functors::Maximum>({input, input});  // A copy.
  }
  return plan;
}

PointwisePlan<functors::Signbit, functors::Lt> plan_signbit(const Tensor& self) {
  const Operand input{"self", self};
  PointwisePlan<functors::Signbit, functors::Lt> plan;
  plan.describe(traits::predicate, {input});
  if (is_floating_point(plan.promoted)) {
    plan.use<functors::Signbit>({input});
  } else {
    plan.use<functors::Lt>({input, {"zero", Scalar(false)}});
  }
  return plan;
}

PointwisePlan<functors::RoundDecimals, functors::Round> plan_round(const Tensor& self,
                                                                   std::int64_t decimals) {
  const Operand input{"self", self};
  PointwisePlan<functors::RoundDecimals, functors::Round> plan;
  if (decimals == 0) {
    plan.describe(traits::numbers, {input});
    plan.use<functors::Round>({input});
  } else {
    const double power = std::pow(10.0, std::fabs(static_cast<double>(decimals)));
    plan.describe(traits::floats, {input});
    plan.use<functors::RoundDecimals>(
        {input, {"decimals", decimals > 0 ? power : 1.0}, {"decimals", decimals > 0 ? 1.0 : power}});
  }
  return plan;
}

// A negative `eps` stands for none.

PointwisePlan<functors::Logit> plan_logit(const Tensor& self, std::optional<double> eps) {
  const double low = eps.value_or(-1) < 0 ? -infinite : *eps;
  return plan_with_parameters<functors::Logit>({{"self", self}, {"eps", low}, {"eps", 1 - low}});
}

PointwisePlan<functors::LogitBackward> plan_logit_backward(const Tensor& grad_output, const Tensor& self,
                                                           std::optional<double> eps) {
  const bool clamps = eps.value_or(-1) >= 0;
  const double low = clamps ? *eps : 0;
  const double outside = clamps ? 0 : std::numeric_limits<double>::quiet_NaN();
  return plan_with_parameters<functors::LogitBackward, 2>(
      {{"grad_output", grad_output}, {"self", self}, {"eps", low}, {"eps", 1 - low}, {"eps", outside}});
}

}  // namespace opyard::kernels
