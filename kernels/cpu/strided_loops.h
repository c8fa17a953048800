#pragma once

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {

/// Copies a rectangle of one dtype, which has elements, to where it does not overlap. It may read the gaps
/// between the elements of the source, but writes none in the target.
void move_strided(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns);

}  // namespace opyard::kernels::cpu
