#pragma once

#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// A row, and `count` others that lie `stride` apart. The loops read `columns` elements of each.
struct RowPairs {
  const void* row;
  const void* others;
  std::int64_t count;
  std::int64_t stride;
  std::int64_t columns;
  double p;
};

struct DistanceLoops {
  /// Sets the distance of each pair.
  void (*measure)(void* distances, const RowPairs& pairs);
  /// Adds the gradients of those distances to that of the row and, unless that is null, to those of the
  /// others.
  void (*add_gradients)(void* of_row, void* of_others, const RowPairs& pairs, const void* grads,
                        const void* distances);
};

/// Those of the order `p` in float32 or float64, for the widest vectors that this CPU has. The order 0 has no
/// gradients to add.
DistanceLoops distance_loops(ScalarType dtype, double p);

}  // namespace opyard::kernels::cpu
