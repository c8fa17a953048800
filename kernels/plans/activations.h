#pragma once

// The plans of the activations that have parameters.

#include <string_view>

#include "kernels/plans/arithmetic.h"
#include "kernels/plans/parameters.h"

namespace opyard::kernels {

namespace functors {
#include "kernels/plans/activations_functors.inc"
}  // namespace functors

ClampPlan plan_hardtanh(const Tensor& self, Scalar min_val, Scalar max_val);
PointwisePlan<functors::ThresholdBackward> plan_threshold_backward(const Tensor& grad_output,
                                                                   const Tensor& self, Scalar threshold);

PointwisePlan<functors::Threshold> plan_threshold(const Tensor& self, Scalar threshold, Scalar value);
PointwisePlan<functors::Softshrink> plan_softshrink(const Tensor& self, Scalar lambd);

using EluBackwardPlan = PointwisePlan<functors::EluBackward, functors::EluResultBackward>;
EluBackwardPlan plan_elu_backward(const Tensor& grad_output, Scalar alpha, Scalar scale, Scalar input_scale,
                                  bool is_result, const Tensor& self_or_result);
PointwisePlan<functors::LeakyReluBackward> plan_leaky_relu_backward(const Tensor& grad_output,
                                                                    const Tensor& self, Scalar negative_slope,
                                                                    bool self_is_result);

/// The `input_scale` with which `elu` is `celu`.
double celu_input_scale(Scalar alpha);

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
