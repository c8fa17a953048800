#pragma once

#include <cstdint>

#include "kernels/plans/philox.h"

namespace opyard::kernels::cpu {

/// Sets `out[i]` to `stream[first + i]` for each `i` below `count`, several at a time.
void fill_blocks(RandomBlock* out, RandomStream stream, std::int64_t first, std::int64_t count);

}  // namespace opyard::kernels::cpu
