#pragma once

// A float32 product, for one thread, whose right factor has rows that start anywhere and may overlap.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

struct ShiftedLoops {
  /// The columns of a product are a multiple of this.
  static constexpr std::int64_t column_unit = 64;

  /// Sets `out` to `a` times the matrix whose row `k` starts at `b + shifts[k]`. It adds to each row its
  /// `bias`, unless that is null. All rows are dense.
  void (*multiply)(const Matrix<float>& out, const Matrix<float>& a, const float* b,
                   const std::int64_t* shifts, const float* bias);
};

/// Those compiled for the widest vectors that this CPU has.
const ShiftedLoops& shifted_loops();

}  // namespace opyard::kernels::cpu
