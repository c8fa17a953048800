#pragma once

// Matrix products from libraries.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// A matrix as BLAS sees it: its rows, or if it is transposed its columns, are adjacent elements, and start
/// `pitch` apart.
template <class T>
struct BlasMatrix {
  const T* data;
  bool transposed;
  std::int64_t pitch;
};

/// Writes the product of `a`, which has `depth` columns, and `b` to `out`, whose columns are adjacent. No
/// size is 0, and all sizes and pitches fit an int. Throws Error if the library fails.
void blas_gemm(Matrix<float> out, BlasMatrix<float> a, BlasMatrix<float> b, std::int64_t depth, Write write);
void blas_gemm(Matrix<double> out, BlasMatrix<double> a, BlasMatrix<double> b, std::int64_t depth,
               Write write);

}  // namespace opyard::kernels::cpu
