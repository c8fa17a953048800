#include <opyard/kernel/parallel.h>

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <latch>
#include <thread>
#include <vector>

#include <opyard/base/error.h>

#include "harness/catch.h"

namespace opyard {
namespace {

/// -1 unless each index is visited once.
int parts_of(std::int64_t count, std::int64_t grain) {
  std::atomic<int> parts = 0;
  std::vector<int> visits(count);
  parallel_for(-5, count - 5, grain, [&](std::int64_t from, std::int64_t to) {
    ++parts;
    for (std::int64_t i = from; i < to; ++i) ++visits[i + 5];
  });
  return visits == std::vector<int>(count, 1) ? parts.load() : -1;
}

/// Runs `body` on that many threads at once. It returns only if workers do take parts.
template <class Body>
void on_threads(int count, const Body& body) {
  set_num_threads(count);
  std::latch all(count);
  parallel_for(0, count, 1, [&](std::int64_t part, std::int64_t) {
    all.arrive_and_wait();
    body(part);
  });
}

TEST_CASE("parallel_for covers its range once, in as many parts as threads were set", "[threads]") {
  set_num_threads(3);
  CHECK(parts_of(100, 1) == 3);
  CHECK(parts_of(100, 50) == 2);
  CHECK(parts_of(100, 51) == 1);
  CHECK(parts_of(4, 0) == 3);
  CHECK(parts_of(0, 1) == 0);
  int elsewhere = 0;
  std::thread([&] { elsewhere = parts_of(100, 1); }).join();
  CHECK(elsewhere == 3);
  set_num_threads(70);
  CHECK(parts_of(100, 1) == 70);
  set_num_threads(1);
  CHECK(parts_of(100, 1) == 1);
  CHECK_ERROR(ArgumentError, set_num_threads(0), "threads", "0");
  CHECK(get_num_threads() == 1);
}

TEST_CASE("a part sees its caller's number of threads, and runs its own loops whole", "[threads]") {
  std::atomic<int> right = 0;
  on_threads(3, [&](std::int64_t) {
    right += get_num_threads() == 3 && parts_of(100, 1) == 1 && !start_threads() ? 1 : 0;
  });
  CHECK(right == 3);
}

TEST_CASE("keeping OpenMP to one thread leaves loops theirs") {
  set_num_threads(3);
  const OpenMpScope alone(/*wants_threads=*/false);
  CHECK_FALSE(start_threads());
  CHECK(parts_of(100, 1) == 3);
}

TEST_CASE("every part has the floating-point mode that its caller has now") {
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(rounding);
    std::atomic<int> right = 0;
    on_threads(3, [&](std::int64_t) { right += std::fegetround() == rounding ? 1 : 0; });
    CHECK(right == 3);
  }
}

TEST_CASE("a worker's exception reaches the caller, and sleeping workers come back", "[threads]") {
  const auto fail = [](std::int64_t part) {
    if (part == 2) throw Error("from a worker");
  };
  CHECK_ERROR(Error, on_threads(3, fail), "from a worker");
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK_ERROR(Error, on_threads(3, fail), "from a worker");
}

TEST_CASE("the loops of many threads have the same parts as one alone", "[threads]") {
  set_num_threads(3);
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> callers(6);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 2000; ++i) wrong += parts_of(50, 1) == 3 ? 0 : 1;
    });
  }
  callers.clear();
  CHECK(wrong == 0);
}

TEST_CASE("a loop does not wait for a worker that is not running") {
  static constinit std::atomic<bool> is_held = false;
  pthread_t worker{};
  on_threads(2, [&](std::int64_t part) {
    if (part == 1) worker = pthread_self();
  });
  std::signal(SIGUSR1, [](int) {
    for (is_held = true; is_held;) sched_yield();
  });
  pthread_kill(worker, SIGUSR1);
  while (!is_held) sched_yield();
  CHECK(parts_of(100, 1) == 2);
  is_held = false;
  std::atomic<int> threads = 0;
  on_threads(2, [&](std::int64_t) { ++threads; });
  CHECK(threads == 2);
}

TEST_CASE("a worker that was lent the caller's core gets all of its own back") {
  cpu_set_t usual{};
  cpu_set_t afterwards{};
  on_threads(2, [&](std::int64_t part) {
    if (part == 0) return;
    sched_getaffinity(0, sizeof usual, &usual);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  on_threads(2, [&](std::int64_t part) {
    if (part == 1) sched_getaffinity(0, sizeof afterwards, &afterwards);
  });
  CHECK(CPU_EQUAL(&usual, &afterwards));
}

}  // namespace
}  // namespace opyard
