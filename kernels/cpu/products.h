#pragma once

#include "kernels/plans/linear_algebra.h"

namespace opyard::kernels::cpu {

/// Computes a product with a long vector, whose time goes into reading the factors, with no widened copy of
/// them. Returns false, and writes nothing, for one that is better left to `gemm`. `addend` may be undefined
/// if the plan's `beta` is 0.
bool multiply_by_vector(const ProductPlan& plan, const Tensor& left, const Tensor& right,
                        const Tensor& addend, const Tensor& out);

}  // namespace opyard::kernels::cpu
