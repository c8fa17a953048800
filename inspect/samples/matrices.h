#pragma once

// Seeded matrices for linear algebra, on which rounding errors stay small.

#include <cstdint>
#include <string_view>

#include "inspect/samples/draw.h"

namespace opyard::samples {

enum class MatrixKind : std::uint8_t {
  Regular,     ///< Its singular values are distinct, and from 1 to about 5.
  Hermitian,   ///< Likewise, and equal to its adjoint.
  Positive,    ///< Likewise, and positive-definite.
  Triangular,  ///< No element is zero, and each triangle is well-conditioned, with ones on the diagonal too.
  Factor,      ///< Likewise, with a positive diagonal.
};

/// Throws Error for an unknown name.
MatrixKind matrix_kind_named(std::string_view name);

/// A batch of `shape`, whose elements are then given the shape `view`.
Tensor draw_matrices(Draw& draw, const Shape& shape, const Shape& view, ScalarType dtype, MatrixKind kind);

/// The int32 swaps of LU factors that have `rows` rows, along the last dimension.
Tensor draw_pivots(Draw& draw, const Shape& shape, std::int64_t rows);

}  // namespace opyard::samples
