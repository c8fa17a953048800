#pragma once

// Copies between any strides, in tiles that suit the cache.

#include <opyard/kernel/loop_plan.h>

#include "kernels/plans/strided.h"

namespace opyard::kernels::cpu {

/// Copies the elements of a shape, which has some, to where they do not overlap, converting them.
void copy_strided(IntList sizes, const Strided& target, const Strided& source);

/// Copies `source`, which broadcasts to `out` and does not overlap it, converting to the dtype of `out`. Both
/// may have any strides.
void copy_converting(const Tensor& out, const Tensor& source);

}  // namespace opyard::kernels::cpu
