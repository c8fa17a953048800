#pragma once

// Sharing a loop among threads. The caller does whatever no worker has begun, so it never waits for one to
// start.

#include <cstdint>

#include <opyard/ops/resources.h>

namespace opyard {

/// Sets how many threads the kernels of every calling thread use, from its next loop on. Until then,
/// `OMP_NUM_THREADS` decides. Thread-safe. Throws ArgumentError for a count below 1.
OPYARD_API void set_num_threads(int count);
OPYARD_API int get_num_threads() noexcept;

/// The fewest elements of cheap work that are worth waking a thread for.
inline constexpr std::int64_t grain_size = 32768;

namespace detail {
/// Cuts a range into one part for each thread, but at most `grains`.
OPYARD_API void share_loop(std::int64_t begin, std::int64_t end, std::int64_t grains, const void* body,
                           void (*run)(const void* body, std::int64_t from, std::int64_t to));
}  // namespace detail

/// Calls `body(from, to)` for parts of the range from `begin` to `end`, which are not empty. There is at most
/// one for each thread, and only one unless each would have `grain` indices, or inside another such loop. A
/// thread may run several, so none may wait for another. If a call throws, so does this, once the others have
/// finished.
template <class Body>
void parallel_for(std::int64_t begin, std::int64_t end, std::int64_t grain, const Body& body) {
  if (begin >= end) return;
  const std::int64_t grains = grain > 1 ? (end - begin) / grain : end - begin;
  if (grains < 2) {
    body(begin, end);
    return;
  }
  detail::share_loop(begin, end, grains, &body, [](const void* erased, std::int64_t from, std::int64_t to) {
    (*static_cast<const Body*>(erased))(from, to);
  });
}

/// Likewise calls `body(index)` for each index below `count`, where a call handles about `cost` elements.
template <class Body>
void parallel_for_each(std::int64_t count, std::int64_t cost, const Body& body) {
  parallel_for(0, count, cost > 1 ? grain_size / cost : grain_size, [&](std::int64_t from, std::int64_t to) {
    for (std::int64_t index = from; index < to; ++index) body(index);
  });
}

/// `parallel_for_each` for tasks that can use threads themselves. Large tasks that are too few to occupy the
/// threads run in turn.
template <class Task>
void parallel_tasks(std::int64_t count, std::int64_t cost, const Task& task) {
  const bool in_turn = cost >= 16 * grain_size && count < get_num_threads();
  parallel_for_each(count, in_turn ? 1 : cost, task);
}

}  // namespace opyard
