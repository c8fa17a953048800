#pragma once

#include <optional>

#include "kernels/plans/reductions.h"

namespace opyard::kernels {

/// What `renorm` adds to a norm before it divides by it.
inline constexpr double renorm_margin = 1e-7;

/// Checks the arguments of `linalg_vector_norm`. The reduction is that of the norm of order 1.
ReducePlan plan_vector_norm(const Tensor& self, Scalar ord, std::optional<IntList> dim, bool keepdim,
                            std::optional<ScalarType> dtype);

/// Refuses the argument `name` unless it has a floating-point number for each slice of `v` along `dim`.
void check_slice_numbers(std::string_view name, const Tensor& numbers, const Tensor& v, std::size_t dim);

/// Checks the arguments of `_weight_norm_interface_backward`, and returns the index of `dim`.
std::size_t check_weight_norm_backward(const Tensor& grad_w, const Tensor& saved_v, const Tensor& saved_g,
                                       const Tensor& saved_norms, std::int64_t dim);

}  // namespace opyard::kernels
