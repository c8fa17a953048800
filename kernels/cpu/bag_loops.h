#pragma once

#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// The rows of one embedding bag, in a table whose columns are adjacent.
struct BagRows {
  const void* table;
  std::int64_t stride;
  std::int64_t width;
  const std::int64_t* indices;
  std::int64_t count;
  std::int64_t
      known;  ///< How many `indices` there are, with those of the later bags. With 0, none is prefetched.
  std::int64_t padding_idx;
  const void* factors;  ///< One for each index, or null.
};

/// Sets `totals` to the sum of the rows, each times its factor. Those two are in the computed dtype.
using BagLoop = void (*)(void* totals, const BagRows& rows);

/// That for a table of this floating-point dtype, for the widest vectors that this CPU has.
BagLoop bag_loop(ScalarType dtype);

}  // namespace opyard::kernels::cpu
