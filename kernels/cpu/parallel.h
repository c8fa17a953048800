#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

namespace opyard::kernels::cpu {

/// The fewest elements that are worth waking a thread for.
inline constexpr std::int64_t grain_size = 32768;

/// Calls `body(index)`, which must not throw, for each index below `count`. Each call handles about `cost`
/// elements, and threads share the calls if there is a grain for each.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t cost, const Body& body) {
  const std::int64_t grains = cost >= grain_size ? count : count / (grain_size / cost);
  if (grains < 2 || omp_get_max_threads() == 1) {
    for (std::int64_t index = 0; index < count; ++index) body(index);
    return;
  }
  // The team keeps its full size, since libgomp ends the threads that a smaller team leaves out.
#pragma omp parallel
  {
    const std::int64_t workers = std::min<std::int64_t>(grains, omp_get_num_threads());
    const std::int64_t share = (count - 1) / workers + 1;
    const std::int64_t first = share * omp_get_thread_num();
    for (std::int64_t index = first; index < std::min(first + share, count); ++index) body(index);
  }
}

}  // namespace opyard::kernels::cpu
