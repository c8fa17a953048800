#pragma once

// LAPACK's `getrf`, `getrs` and `potrf` for real matrices so small that a call of OpenBLAS, which takes a
// lock for its buffer, costs several times the work. The matrices are dense and column-major.

#include <cstddef>
#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

struct SmallFactors {
  /// Null for a complex dtype, and for a larger size.
  static const SmallFactors* find(ScalarType dtype, std::int64_t rows, std::int64_t columns);

  std::int32_t (*lu)(std::int64_t rows, std::int64_t columns, std::byte* a, std::int32_t* pivots);
  void (*lu_solve)(bool transposes, std::int64_t n, std::int64_t columns, const std::byte* factors,
                   const std::int32_t* pivots, std::byte* x);
  std::int32_t (*cholesky)(bool upper, std::int64_t n, std::byte* a);
};

}  // namespace opyard::kernels::cpu
