#pragma once

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {

/// Copies a rectangle of one dtype, whose elements are not adjacent on one side or both. Returns false,
/// having done nothing, unless they have 2, 4 or 8 bytes.
bool move_strided(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns);

}  // namespace opyard::kernels::cpu
