#pragma once

// Routines of LAPACK for real matrices so small that a call of OpenBLAS, which takes a
// lock for its buffer, costs several times the work. The matrices are dense and column-major.

#include <cstddef>
#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// How a triangular system is stored.
struct TriangularSystem {
  bool upper;       ///< Once it is transposed.
  bool transposes;  ///< The matrix is row-major.
  bool unitriangular;
  bool sides_are_rows;
};

struct SmallFactors {
  /// Null for a complex dtype, and for a larger size.
  static const SmallFactors* find(ScalarType dtype, std::int64_t rows, std::int64_t columns);

  std::int32_t (*lu)(std::int64_t rows, std::int64_t columns, std::byte* a, std::int32_t* pivots);
  void (*lu_solve)(bool transposes, std::int64_t n, std::int64_t columns, const std::byte* factors,
                   const std::int32_t* pivots, std::byte* x);
  std::int32_t (*cholesky)(bool upper, std::int64_t n, std::byte* a);
  void (*solve_triangular)(TriangularSystem system, std::int64_t n, std::int64_t sides, const std::byte* a,
                           std::byte* x);
};

// These take somewhat larger matrices. They return false, and write nothing, for one that is better left to
// LAPACK.

/// `potri`, for a diagonal with no 0. It writes both triangles.
bool invert_small_cholesky(ScalarType dtype, bool upper, std::int64_t n, std::byte* a);
/// `orgqr`, of `count` reflectors.
bool multiply_small_reflectors(ScalarType dtype, std::int64_t rows, std::int64_t columns, std::int64_t count,
                               std::byte* a, const std::byte* tau);

}  // namespace opyard::kernels::cpu
