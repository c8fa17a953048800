#pragma once

// Matrix products for one thread. They are not a library's: oneDNN's moves the stack pointer into the heap,
// where a signal handler then writes, and OpenBLAS's fails with many callers or little memory.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// Each writes `a` times `b` to `out`, whose columns are adjacent. No size is 0.
template <class T>
struct GemmLoops {
  using Loop = void (*)(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write);

  // These two read the factors where they lie. Packing costs more than it gains if one is small or narrow.

  /// Adds up multiples of the rows of `b`. It takes any strides, and is fastest if those rows are dense.
  Loop by_rows;
  /// Takes a dot product for each result. The rows of `a` and the columns of `b` must be dense.
  Loop by_dots;

  /// Packs a block of `b` at a time into `scratch`, which has `scratch_size` elements and is aligned to 64
  /// bytes. It takes any strides.
  void (*by_blocks)(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write, T* scratch);
  std::int64_t scratch_size;
};

/// Those compiled for the widest vectors that this CPU has.
template <class T>
const GemmLoops<T>& gemm_loops();
template <>
const GemmLoops<float>& gemm_loops();
template <>
const GemmLoops<double>& gemm_loops();

}  // namespace opyard::kernels::cpu
