#pragma once

// The plans of the operators that go one element at a time.

#include <cstring>

#include "kernels/plans/numerics.h"
#include "kernels/plans/special_functions.h"

namespace opyard::kernels {

namespace functors {
#include "kernels/plans/special_functors.inc"
}  // namespace functors

PointwisePlan<functors::Polygamma> plan_polygamma(std::int64_t n, const Tensor& self);
PointwisePlan<functors::IncompleteGamma> plan_incomplete_gamma(const Tensor& self, const Tensor& other,
                                                               bool is_upper);

PointwisePair<functors::Mantissa, functors::Exponent> plan_frexp(const Tensor& self);
PointwisePlan<functors::NextAfter, functors::NextHalf> plan_nextafter(const Tensor& self,
                                                                      const Tensor& other);

}  // namespace opyard::kernels
