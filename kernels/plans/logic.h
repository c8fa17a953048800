#pragma once

// The plans of the operators that choose by a condition.

#include "kernels/plans/elementwise.h"

namespace opyard::kernels {

namespace functors {
#include "kernels/plans/logic_functors.inc"
}  // namespace functors

PointwisePlan<functors::Where> plan_where(const Tensor& condition, const Tensor& self, const Tensor& other);
PointwisePlan<functors::Where> plan_masked_fill(const Tensor& self, const Tensor& mask, Scalar value);
PointwisePlan<functors::Where> plan_masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value);

}  // namespace opyard::kernels
