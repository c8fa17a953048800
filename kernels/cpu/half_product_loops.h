#pragma once

// Matrix products of float16 or bfloat16 for one thread. They convert in registers, and sum in float32.

#include <cstdint>

#include <opyard/tensor/dtype.h>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// The bits of elements of a half dtype.
using HalfMatrix = Matrix<std::uint16_t>;

/// Each writes `a` times `b` to `out`, whose columns are adjacent, and is null if the CPU cannot run it. No
/// size is 0.
struct HalfProductLoops {
  /// The least length of the dense runs that `by_dots` and `by_rows` read.
  static constexpr std::int64_t min_run = 32;
  /// The elements of `scratch`.
  static constexpr std::int64_t pair_scratch_size = 256 << 10;
  static constexpr std::int64_t max_pair_rows = 384;

  /// Takes a dot product for each result. The rows of `a` and the columns of `b` must be dense.
  void (*by_dots)(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, Write write);
  /// Adds up multiples of the rows of `b`, which must be dense.
  void (*by_rows)(const Matrix<float>& out, const Matrix<float>& a, const HalfMatrix& b, Write write);
  /// Packs both factors for an instruction that multiplies pairs, and takes any strides. That instruction
  /// flushes denormals to 0. If one could arise, this returns false and leaves `out` unspecified.
  bool (*by_pairs)(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, Write write,
                   std::uint32_t* scratch);
};

/// Those compiled for the widest vectors that this CPU has.
HalfProductLoops half_product_loops(ScalarType dtype);

}  // namespace opyard::kernels::cpu
