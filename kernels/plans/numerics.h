#pragma once

// The plans of the numerical operators that choose a functor by dtype, or compute its parameters.

#include <limits>
#include <optional>

#include "kernels/plans/arithmetic.h"
#include "kernels/plans/parameters.h"

namespace opyard::kernels {

inline constexpr double infinite = std::numeric_limits<double>::infinity();

namespace functors {
#include "kernels/plans/numerics_functors.inc"
}  // namespace functors

/// Of a floating-point dtype.
double largest_finite(ScalarType dtype);

using NumberExtremumPlan =
    PointwisePlan<functors::Fmax, functors::Fmin, functors::Maximum, functors::Minimum>;
NumberExtremumPlan plan_number_extremum(Side side, const Tensor& self, const Tensor& other);

using NanToNumPlan = PointwisePlan<functors::NanToNum, functors::Maximum>;
NanToNumPlan plan_nan_to_num(const Tensor& self, std::optional<double> nan, std::optional<double> posinf,
                             std::optional<double> neginf);

PointwisePlan<functors::Signbit, functors::Lt> plan_signbit(const Tensor& self);
PointwisePlan<functors::RoundDecimals, functors::Round> plan_round(const Tensor& self, std::int64_t decimals);

PointwisePlan<functors::Logit> plan_logit(const Tensor& self, std::optional<double> eps);
PointwisePlan<functors::LogitBackward> plan_logit_backward(const Tensor& grad_output, const Tensor& self,
                                                           std::optional<double> eps);

}  // namespace opyard::kernels
