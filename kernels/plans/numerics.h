#pragma once

// The plans of the numerical operators that choose a functor by dtype, or compute its parameters.

#include <limits>
#include <optional>
#include <utility>

#include "kernels/plans/arithmetic.h"
#include "kernels/plans/parameters.h"

namespace opyard::kernels {

inline constexpr double infinite = std::numeric_limits<double>::infinity();

/// Of the power series of a modified Bessel function in `x * x / 4`, or of its asymptotic series in `1 / x`.
template <int Order, bool IsAsymptotic, int K>
inline constexpr double bessel_coefficient =
    bessel_coefficient<Order, IsAsymptotic, K - 1> *
    (IsAsymptotic ? ((2 * K - 1) * (2 * K - 1) - 4 * Order) / (8.0 * K) : 1.0 / (K * (K + Order)));
template <int Order, bool IsAsymptotic>
inline constexpr double bessel_coefficient<Order, IsAsymptotic, 0> = 1;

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
