#include "kernels/cpu/parallel.h"

#include <atomic>
#include <exception>

namespace opyard::kernels::cpu {

void share_among_team(std::int64_t count, std::int64_t workers, const void* body,
                      void (*run)(const void* body, std::int64_t first, std::int64_t end)) {
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  // The team keeps its full size, since libgomp ends the threads that a smaller team leaves out.
#pragma omp parallel
  {
    const std::int64_t share = (count - 1) / std::min<std::int64_t>(workers, omp_get_num_threads()) + 1;
    const std::int64_t first = share * omp_get_thread_num();
    try {
      run(body, first, std::min(first + share, count));
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace opyard::kernels::cpu
