#include "kernels/plans/activations.h"

namespace opyard::kernels {
namespace {

double real_parameter(const char* name, Scalar value) {
  check_dtype(name, Operand(name, value).dtype(), dtypes::standard);
  return value.to_double();
}

/// A result tells on which side of 0 its argument was only if the factor below 0 keeps the sign.
void check_keeps_sign(const char* name, Scalar factor, bool is_result) {
  OPYARD_CHECK(!is_result || real_parameter(name, factor) >= 0,
               "'{}' is {}, so the gradient does not follow from the result. Do not work in place.", name,
               factor);
}

}  // namespace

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

PointwisePlan<functors::Threshold> plan_threshold(const Tensor& self, Scalar threshold, Scalar value) {
  auto plan =
      plan_with_parameters<functors::Threshold>({{"self", self}, {"threshold", threshold}, {"value", value}});
  for (const Operand& parameter : plan.bound().subspan(1)) check_not_wrapped(parameter, plan.promoted);
  return plan;
}

PointwisePlan<functors::Softshrink> plan_softshrink(const Tensor& self, Scalar lambd) {
  OPYARD_CHECK(real_parameter("lambd", lambd) >= 0, "'lambd' must be 0 or more, but it is {}", lambd);
  return plan_with_parameters<functors::Softshrink>({{"self", self}, {"lambd", lambd}});
}

EluBackwardPlan plan_elu_backward(const Tensor& grad_output, Scalar alpha, Scalar scale, Scalar input_scale,
                                  bool is_result, const Tensor& self_or_result) {
  check_keeps_sign("alpha", alpha, is_result);
  const Operand operands[] = {{"grad_output", grad_output},
                              {"self_or_result", self_or_result},
                              {"alpha", alpha},
                              {"scale", scale},
                              {"input_scale", input_scale}};
  EluBackwardPlan plan;
  describe_with_parameters(plan, traits::floats, operands, 2);
  if (is_result) {
    plan.use<functors::EluResultBackward>(operands);
  } else {
    plan.use<functors::EluBackward>(operands);
  }
  return plan;
}

PointwisePlan<functors::LeakyReluBackward> plan_leaky_relu_backward(const Tensor& grad_output,
                                                                    const Tensor& self, Scalar negative_slope,
                                                                    bool self_is_result) {
  check_keeps_sign("negative_slope", negative_slope, self_is_result);
  // As in PyTorch, the result has the strides of `self`.
  return plan_with_parameters<functors::LeakyReluBackward, 2>(
      {{"self", self}, {"grad_output", grad_output}, {"negative_slope", negative_slope}});
}

double celu_input_scale(Scalar alpha) {
  OPYARD_CHECK(real_parameter("alpha", alpha) != 0, "'alpha' is 0, but divides the elements");
  return 1 / alpha.to_double();
}

bool is_tanh_approximation(std::string_view approximate) {
  OPYARD_CHECK(approximate == "none" || approximate == "tanh",
               R"('approximate' must be "none" or "tanh", but it is "{}")", approximate);
  return approximate == "tanh";
}

}  // namespace opyard::kernels
