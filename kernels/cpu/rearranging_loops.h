#pragma once

// The copies that bring float32 images and kernels into the order in which a convolution reads them.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// `count` floats, rounded up to an odd number of cache lines, so that what lies that far apart does not
/// compete for one set of the cache.
constexpr std::int64_t odd_cache_lines(std::int64_t count) { return ((count + 15) / 16 | 1) * 16; }

struct RearrangingLoops {
  /// The rows of `to` are dense, and the rows or the columns of `from`.
  void (*copy)(const Matrix<float>& to, const Matrix<float>& from);
  /// Adds each row to runs of `length` elements, found as in a PackedCall, but for any whose start is
  /// `skipped`.
  void (*scatter)(const Matrix<float>& from, float* const* starts, std::int64_t shift, std::int64_t length,
                  const float* skipped);
};

/// Those compiled for the widest vectors that this CPU has.
const RearrangingLoops& rearranging_loops();

}  // namespace opyard::kernels::cpu
