#include <opyard/kernel/parallel.h>

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include <opyard/dispatcher/thread_state.h>

namespace opyard::detail {

void share_among_team(std::int64_t begin, std::int64_t end, std::int64_t workers, const void* body,
                      void (*run)(const void* body, std::int64_t from, std::int64_t to)) {
  const std::string_view op = running_operator();
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  // The team keeps its full size, since libgomp ends the threads that a smaller team leaves out.
#pragma omp parallel
  {
    const RunningOperator running(op);
    const std::int64_t parts = std::min<std::int64_t>(workers, omp_get_num_threads());
    const auto start = [&](std::int64_t part) {
      return begin + (end - begin) / parts * part + std::min(part, (end - begin) % parts);
    };
    try {
      if (const int part = omp_get_thread_num(); part < parts) run(body, start(part), start(part + 1));
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace opyard::detail
