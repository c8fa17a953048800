#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

#include <opyard/ops/resources.h>

namespace opyard::kernels::cpu {

/// The fewest elements that are worth waking a thread for.
inline constexpr std::int64_t grain_size = 32768;

/// Cuts the indices below `count` into a range for each of at most `workers` threads of a started team, which
/// call `run(body, first, end)`. When all have finished, it throws the first exception that any threw.
void share_among_team(std::int64_t count, std::int64_t workers, const void* body,
                      void (*run)(const void* body, std::int64_t first, std::int64_t end));

/// Calls `body(index)` for each index below `count`. Each call handles about `cost` elements, and threads
/// share the calls if there is a grain for each. If a call throws, so does this, and others may be skipped.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t cost, const Body& body) {
  const std::int64_t grains = cost >= grain_size ? count : count / (grain_size / cost);
  if (grains < 2 || !start_threads()) {
    for (std::int64_t index = 0; index < count; ++index) body(index);
    return;
  }
  share_among_team(count, grains, &body, [](const void* erased, std::int64_t first, std::int64_t end) {
    for (std::int64_t index = first; index < end; ++index) (*static_cast<const Body*>(erased))(index);
  });
}

/// `parallel_for` for tasks that can use threads themselves. Large tasks that are too few to occupy the
/// threads run in turn.
template <class Task>
void parallel_tasks(std::int64_t count, std::int64_t cost, const Task& task) {
  const bool in_turn = cost >= 16 * grain_size && count < omp_get_max_threads();
  parallel_for(count, in_turn ? 1 : std::max<std::int64_t>(cost, 1), task);
}

}  // namespace opyard::kernels::cpu
