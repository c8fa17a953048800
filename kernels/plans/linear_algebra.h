#pragma once

// The plans of matrix products.

#include <opyard/kernel/tensor_spec.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels {

/// `alpha * left * right + beta * addend`. The factors broadcast as in `matmul`, and the addend to the
/// result.
struct ProductPlan {
  /// The result has the dtype and device of `left`.
  ProductPlan(IntList sizes, const Tensor& left) : result(sizes, left.dtype(), left.device()) {}

  TensorSpec result;
  Scalar alpha = 1;
  Scalar beta = 0;
  bool transposes_right = false;
  bool conjugates_left = false;  ///< Only for two vectors.
};

ProductPlan plan_mm(const Tensor& self, const Tensor& mat2);
ProductPlan plan_addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha);
ProductPlan plan_bmm(const Tensor& self, const Tensor& mat2);
ProductPlan plan_matmul(const Tensor& self, const Tensor& other);
ProductPlan plan_linear(const Tensor& input, const Tensor& weight, OptionalTensor bias);

/// The shapes of the last two, with every check but that of which dtypes can be multiplied.
Dims matmul_shape(const Tensor& self, const Tensor& other);
Dims linear_shape(const Tensor& input, const Tensor& weight, OptionalTensor bias);

/// The dimensions of `tensor` before its last two: those that count its matrices.
inline IntList batch_of(const Tensor& tensor) {
  return tensor.sizes().first(tensor.dim() > 2 ? tensor.dim() - 2 : 0);
}

/// All but its last dimension.
inline IntList rows_of(const Tensor& tensor) { return tensor.sizes().first(tensor.dim() - 1); }

}  // namespace opyard::kernels
