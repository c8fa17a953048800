#pragma once

#include <cstdint>

#include "kernels/plans/philox.h"

namespace opyard::kernels::cpu {

/// Sets `out[i]` to `stream[first + i]` for each `i` below `count`, several at a time.
void fill_blocks(RandomBlock* out, RandomStream stream, std::int64_t first, std::int64_t count);

/// Sets `out` to the numbers that `count` blocks give.
template <class Distribution>
void draw_blocks(typename Distribution::Number* out, Distribution distribution, const RandomBlock* blocks,
                 std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) distribution.draw(out + i * Distribution::per_block, blocks[i]);
}

void draw_blocks(float* out, Normal<float> normal, const RandomBlock* blocks, std::int64_t count);
void draw_blocks(double* out, Normal<double> normal, const RandomBlock* blocks, std::int64_t count);

}  // namespace opyard::kernels::cpu
