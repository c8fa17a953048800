#include <opyard/kernel/parallel.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cfenv>
#include <exception>

#include <opyard/detail/parallel_loop.h>
#include <opyard/dispatcher/thread_state.h>

#include "kernels/toolkit/pool.h"
#include "kernels/toolkit/team.h"

namespace opyard::detail {
namespace {

/// The parts depend only on the range and the number of threads, and not on who runs them.
struct SharedLoop {
  /// Each thread starts with the part of its own number, whose data it may still have in its cache from the
  /// last loop, and then takes what the others have left.
  static void work(void* self, int number) noexcept {
    SharedLoop& loop = *static_cast<SharedLoop*>(self);
    const RunningOperator running(loop.op);
    const InParallelLoop in_loop(loop.threads);
    if (number != 0) fesetmode(&loop.float_mode);
    if (number == 0 || loop.take(number)) loop.run_part(number);
    for (int word = 0; word * 64 < loop.parts; ++word) {
      while (true) {
        const int bit = std::countr_one(loop.taken[word].load(std::memory_order_relaxed));
        if (bit == 64 || word * 64 + bit >= loop.parts) break;
        if (loop.take(word * 64 + bit)) loop.run_part(word * 64 + bit);
      }
    }
  }

  /// Relaxed: the end of the offer publishes the results.
  bool take(int part) {
    const std::uint64_t bit = std::uint64_t{1} << static_cast<unsigned>(part % 64);
    return (taken[part / 64].fetch_or(bit, std::memory_order_relaxed) & bit) == 0;
  }

  void run_part(std::int64_t part) noexcept {
    const auto start = [&](std::int64_t index) {
      return begin + (end - begin) / parts * index + std::min(index, (end - begin) % parts);
    };
    try {
      run(body, start(part), start(part + 1));
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }

  std::int64_t begin;
  std::int64_t end;
  int parts;
  int threads;
  const void* body;
  void (*run)(const void* body, std::int64_t from, std::int64_t to);
  std::string_view op = running_operator();
  std::array<std::atomic<std::uint64_t>, (max_workers + 1) / 64> taken{1};  ///< The caller has the first.
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure = nullptr;
  femode_t float_mode = {};  ///< The caller's rounding, and whether it flushes subnormal numbers.
};

}  // namespace

void share_loop(std::int64_t begin, std::int64_t end, std::int64_t grains, const void* body,
                void (*run)(const void* body, std::int64_t from, std::int64_t to)) {
  const int threads = get_num_threads();
  if (threads == 1 || is_in_parallel_loop()) {
    run(body, begin, end);
    return;
  }
  const auto parts = static_cast<int>(std::min<std::int64_t>({grains, threads, max_workers + 1}));
  SharedLoop loop{begin, end, parts, threads, body, run};
  fegetmode(&loop.float_mode);
  {
    const Offer offer(parts - 1, SharedLoop::work, &loop);
    SharedLoop::work(&loop, 0);
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace opyard::detail
