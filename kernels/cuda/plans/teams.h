#pragma once

// Launch shapes. Every block has the same number of threads, which a kernel that reduces divides into teams.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/cuda/plans/divider.h"

namespace opyard::kernels::cuda {

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;

/// The threads that share one task. Both numbers are powers of two.
struct Teams {
  int size;
  int spacing;  ///< How many threads apart its members are.

  /// For tasks whose `items` lie side by side in memory, so that the members should too.
  static constexpr Teams along(std::int64_t items) {
    const int warp = rounded_up(items, warp_threads);
    return {std::max(warp, rounded_up(parts_for(items, items_each), block_threads)), 1};
  }

  /// For `tasks` that lie side by side, so that the same member of each team should too.
  static constexpr Teams across(std::int64_t tasks, std::int64_t items) {
    const int size =
        rounded_up(parts_for(items, items_each), block_threads / rounded_up(tasks, warp_threads));
    return {size, block_threads / size};
  }

  constexpr int per_block() const { return block_threads / size; }
  constexpr std::int64_t blocks_for(std::int64_t tasks) const { return parts_for(tasks, per_block()); }
  constexpr int member(int thread) const { return thread / spacing % size; }
  /// It may be past the last one, and then the thread must still take part in each merge.
  constexpr std::int64_t task(std::int64_t block, int thread) const {
    return block * per_block() + thread / (spacing * size) * spacing + thread % spacing;
  }

 private:
  /// With fewer, a member would spend longer merging than reading.
  static constexpr int items_each = 4;

  static constexpr int rounded_up(std::int64_t count, int most) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(count, most))));
  }
};

/// How many teams share the items of each task: enough that a large GPU has several blocks for each place,
/// and that no thread adds so many floats in a row that their error shows. It does not depend on the GPU, so
/// neither does a result.
constexpr std::int64_t slices_for(Teams teams, std::int64_t tasks, std::int64_t items) {
  constexpr std::int64_t wanted_blocks = 8192;
  constexpr std::int64_t shortest_run = 16;
  constexpr std::int64_t longest_run = 256;
  const std::int64_t run = parts_for(items, teams.size);
  const std::int64_t filling =
      std::min(parts_for(wanted_blocks, teams.blocks_for(tasks)), run / shortest_run);
  return std::max(filling, parts_for(run, longest_run));
}

}  // namespace opyard::kernels::cuda
