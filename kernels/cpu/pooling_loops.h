#pragma once

#include <cstdint>

#include "kernels/plans/pooling.h"

namespace opyard::kernels::cpu {

/// How far one element of a window is from the next, in memory and in the indices of max pooling.
struct PoolSteps {
  std::int64_t back;
  std::int64_t down;
  std::int64_t across;
  std::int64_t index_back;
  std::int64_t index_down;
  std::int64_t index_across;
};

/// Windows of one shape, whose results are adjacent: those of the channels of a pixel, or of pixels in a row.
struct WindowRun {
  std::int64_t count;
  std::int64_t slices;
  std::int64_t rows;  ///< 0 if there are no slices.
  std::int64_t columns;
  std::int64_t from;        ///< The offset of the first window.
  std::int64_t step;        ///< From there to the next.
  std::int64_t index;       ///< That of the first element of the first window.
  std::int64_t index_step;  ///< From there to the next.
  std::int64_t to;          ///< The offset of the first result.
  std::int64_t divisor;     ///< Of a mean.
};

/// What the runs of one call share. The elements have a staging dtype.
struct PoolOperands {
  const void* input;
  void* values;
  std::int64_t* indices;
  PoolSteps steps;
  bool has_integers;    ///< Narrow ones may be staged as floats.
  std::int64_t lowest;  ///< The maximum of no integers.
};

using PoolLoop = void (*)(const PoolOperands& operands, const WindowRun& run);

/// The loop for the widest vectors that this CPU has. In float32, indices must fit 32 bits. Unless `is_deep`,
/// windows have at most one slice.
PoolLoop pool_loop(PoolKind kind, ScalarType dtype, bool is_deep);

}  // namespace opyard::kernels::cpu
