#pragma once

// Walking the elements of a shape in row-major order, whatever their strides.

#include <algorithm>
#include <cstdint>

#include <opyard/kernel/loop_plan.h>

#include "kernels/plans/strided.h"

namespace opyard::kernels::cpu {

/// Calls `visit(offsets, count)` for the plan's elements from `first` up to `end`, in turn, in runs along its
/// columns.
template <class Visit>
void for_each_run(const LoopPlan& plan, std::int64_t first, std::int64_t end, const Visit& visit) {
  const auto loops = plan.loops();
  std::int64_t digits[max_dims];
  PerOperand offsets = {};
  const auto move = [&](std::size_t loop, std::int64_t steps) {
    digits[loop] += steps;
    for (std::size_t i = 0; i < max_operands; ++i) offsets[i] += steps * loops[loop].strides[i];
  };
  std::int64_t rest = first;
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    digits[loop] = 0;
    if (rest > 0) move(loop, take_digit(rest, loops[loop].size));
  }
  while (first < end) {
    const std::int64_t count = std::min(loops[0].size - digits[0], end - first);
    visit(offsets, count);
    first += count;
    if (first == end) return;
    if (digits[0] != 0) move(0, -digits[0]);
    std::size_t loop = 1;
    for (; digits[loop] + 1 == loops[loop].size; ++loop) move(loop, -digits[loop]);
    move(loop, 1);
  }
}

}  // namespace opyard::kernels::cpu
