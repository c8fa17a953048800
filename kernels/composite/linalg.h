#pragma once

// Batches of matrices, for the composite kernels and the derivatives of linear algebra.

#include <cstdint>

#include <opyard/tensor/tensor.h>

#include "kernels/plans/linalg.h"

namespace opyard::kernels::linalg {

Tensor transposed(const Tensor& matrices);
/// These two leave a real tensor's elements alone, and make no call for them.
Tensor conjugated(const Tensor& tensor);
Tensor adjoint_of(const Tensor& matrices);

Tensor diagonal_of(const Tensor& matrices);
/// Vectors as matrices of one row, or of one column. Times a matrix, they scale its columns, or its rows.
Tensor as_row(const Tensor& vectors);
Tensor as_column(const Tensor& vectors);
/// Ones on the diagonal, with the dtype and device of `model`.
Tensor identity_like(const Tensor& model, std::int64_t rows, std::int64_t columns);
/// With zeros below and to the right.
Tensor padded_to(const Tensor& matrices, std::int64_t rows, std::int64_t columns);

/// Whether `_linalg_det` and `_linalg_slogdet` give the LU factors of the transpose of `a`, which LAPACK
/// reads with no reordering. PyTorch's own derivatives count on this rule.
inline bool factors_transpose(const Tensor& a) { return a.is_contiguous() && !is_complex(a.dtype()); }

/// The diagonal of U, negated for each swap of rows, so that its product is the determinant.
Tensor signed_diagonal(const Tensor& factors, const Tensor& pivots);

}  // namespace opyard::kernels::linalg
