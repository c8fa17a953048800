#pragma once

// Matrix products from libraries.

#include <cstdint>

namespace opyard::kernels::cpu {

/// A matrix as BLAS sees it: its rows, or if it is transposed its columns, are adjacent elements, and start
/// `pitch` apart.
template <class T>
struct BlasMatrix {
  const T* data;
  bool transposed;
  std::int64_t pitch;
};

/// Writes the product of an m by k and a k by n matrix to `out`, in row-major order. No size is 0, and all
/// sizes and pitches fit an int. Throws Error if the library fails.
void gemm(float* out, BlasMatrix<float> a, BlasMatrix<float> b, std::int64_t m, std::int64_t n,
          std::int64_t k);
void gemm(double* out, BlasMatrix<double> a, BlasMatrix<double> b, std::int64_t m, std::int64_t n,
          std::int64_t k);

}  // namespace opyard::kernels::cpu
