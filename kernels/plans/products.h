#pragma once

// The plans of the products with vectors, of the sums of products of batches, and of grouped products.

#include <optional>
#include <string_view>

#include "kernels/plans/linear_algebra.h"

namespace opyard::kernels {

/// `name` is that of the second vector.
ProductPlan plan_dot(std::string_view name, const Tensor& self, const Tensor& other);
ProductPlan plan_vdot(const Tensor& self, const Tensor& other);
ProductPlan plan_mv(const Tensor& self, const Tensor& vec);
ProductPlan plan_addmv(const Tensor& self, const Tensor& mat, const Tensor& vec, Scalar beta, Scalar alpha);
ProductPlan plan_baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, Scalar beta,
                         Scalar alpha);

/// Refuses two batches of matrices that cannot be multiplied.
void check_batch_factors(const Tensor& batch1, const Tensor& batch2);
void check_vector(std::string_view name, const Tensor& tensor);
void check_matrix(std::string_view name, const Tensor& tensor);
/// Refuses a `self` that does not broadcast to the product to which it is added.
void check_addend(const Tensor& self, IntList sizes);

struct CrossPlan {
  TensorSpec result;
  std::size_t dim;
};

CrossPlan plan_cross(const Tensor& self, const Tensor& other, std::int64_t dim);

struct GroupedProductPlan {
  TensorSpec result;
};

GroupedProductPlan plan_grouped_mm(const Tensor& self, const Tensor& mat2, OptionalTensor offs,
                                   OptionalTensor bias, std::optional<ScalarType> out_dtype);

}  // namespace opyard::kernels
