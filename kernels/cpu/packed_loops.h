#pragma once

// A float32 product, for one thread, whose right factor was packed beforehand in the order in which it is
// read. A row of the left factor is a few runs of adjacent elements, each found through a pointer. So it may
// be the window of a convolution, with a run for each pixel.

#include <cstdint>

#include "kernels/cpu/epilogue.h"
#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

struct PackedShape {
  /// The columns from any multiple of this on are a packed matrix themselves.
  static constexpr std::int64_t block_columns = 64;

  std::int64_t runs;
  std::int64_t run_length;
  std::int64_t columns;

  std::int64_t depth() const { return runs * run_length; }
};

struct PackedCall {
  Matrix<float> out;
  const float* const* starts;  ///< For each run, its start in each row.
  std::int64_t shift;          ///< Is added to those.
  PackedShape shape;
  const float* weights;
  const float* weights_end;  ///< Of those that this and the following calls read, which it prefetches.
  Epilogue epilogue;
};

struct PackedLoops {
  /// Packed columns are padded to a multiple of this.
  std::int64_t lanes;

  /// The matrix is given in pieces, which lie `piece_stride` apart: `first` has its first rows. `to` is
  /// aligned to a vector.
  void (*pack)(float* to, const PackedShape& shape, const Matrix<float>& first, std::int64_t piece_stride);
  void (*multiply)(const PackedCall& call);
  /// With the left factor transposed: adds to `sums`, which has a row for each element of one run and padded
  /// columns, the product of that run in `count` rows with as many packed rows. They are at most
  /// `max_correlated`.
  void (*correlate)(const Matrix<float>& sums, const float* const* starts, std::int64_t shift,
                    const float* packed, std::int64_t count);
  static constexpr std::int64_t max_correlated = 512;

  std::int64_t size(const PackedShape& shape) const {
    return shape.depth() * ((shape.columns + lanes - 1) / lanes * lanes);
  }
};

/// Those compiled for the widest vectors that this CPU has. Only they can read what they have packed.
const PackedLoops& packed_loops();

/// Those that take each element of both factors as a pair of bfloat16 numbers, and flush denormals to 0. They
/// have no `correlate`. Null if this CPU has no instruction for that.
const PackedLoops* packed_pair_loops();

}  // namespace opyard::kernels::cpu
