#pragma once

// Products for one thread that read their factors where they lie. A library first rearranges both, which
// costs more than the arithmetic when one is small or narrow.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// Each writes `a` times `b` to `out`, whose columns are adjacent. No size is 0.
struct GemmLoops {
  using Loop = void (*)(const Matrix<float>& out, const Matrix<float>& a, const Matrix<float>& b,
                        Write write);

  /// Adds up multiples of the rows of `b`. It takes any strides, and is fastest if those rows are dense.
  Loop by_rows;
  /// Takes a dot product for each result. The rows of `a` and the columns of `b` must be dense.
  Loop by_dots;
};

/// Those compiled for the widest vectors that this CPU has.
const GemmLoops& gemm_loops();

}  // namespace opyard::kernels::cpu
