#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <mutex>

#include "kernels/cpu/parallel.h"

namespace opyard::kernels::cpu {

/// `parallel_for` for tasks that may throw, and that can use threads themselves. Large tasks that are too few
/// to occupy the threads run in turn. After a failure the other tasks still run, and then it is thrown.
template <class Task>
void parallel_tasks(std::int64_t count, std::int64_t cost, const Task& task) {
  const bool in_turn = omp_in_parallel() != 0 || (cost >= 16 * grain_size && count < omp_get_max_threads());
  std::mutex mutex;
  std::exception_ptr failure;
  const auto attempt = [&](std::int64_t index) {
    try {
      task(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
    }
  };
  parallel_for(count, in_turn ? 1 : std::max<std::int64_t>(cost, 1), attempt);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace opyard::kernels::cpu
