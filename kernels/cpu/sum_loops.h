#pragma once

#include <cstdint>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {

/// Loops that add a rectangle into totals of type `Total`. Its columns are adjacent, and its elements are
/// int64 for int64 totals, and float32 or float64 for double ones.
template <class Total>
struct SumLoops {
  /// The sum of all the elements.
  Total (*sum_all)(const Patch& patch, std::int64_t rows, std::int64_t columns);
  /// Adds each column into its own total.
  void (*sum_columns)(Total* totals, const Patch& patch, std::int64_t rows, std::int64_t columns);
};

/// Those compiled for the widest vectors that this CPU has.
const SumLoops<std::int64_t>& int64_sum_loops();
const SumLoops<double>& float32_sum_loops();
const SumLoops<double>& float64_sum_loops();

}  // namespace opyard::kernels::cpu
