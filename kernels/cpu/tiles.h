#pragma once

// Cutting a result and its inputs into tiles that suit the cache.

#include <span>

#include <opyard/kernel/loop_plan.h>

#include "kernels/plans/strided.h"

namespace opyard::kernels::cpu {

/// The result is operand 0, so the columns are its closest elements. It must have some.
LoopPlan loops_for(const Tensor& out, std::span<const Tensor* const> inputs);

/// Tiles that each fit a TileBuffer.
Tiling buffered_tiles(const LoopPlan& plan);

/// Copies the elements of a shape, which has some, to where they do not overlap, converting them.
void copy_strided(IntList sizes, const Strided& target, const Strided& source);

/// Copies `source`, which broadcasts to `out` and does not overlap it, converting to the dtype of `out`. Both
/// may have any strides.
void copy_converting(const Tensor& out, const Tensor& source);

}  // namespace opyard::kernels::cpu
