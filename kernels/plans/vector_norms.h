#pragma once

#include <optional>

#include "kernels/plans/reductions.h"

namespace opyard::kernels {

/// Checks the arguments of `linalg_vector_norm`. The reduction is that of the norm of order 1.
ReducePlan plan_vector_norm(const Tensor& self, Scalar ord, std::optional<IntList> dim, bool keepdim,
                            std::optional<ScalarType> dtype);

}  // namespace opyard::kernels
