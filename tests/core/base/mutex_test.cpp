#include <atomic>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

#include <opyard/base/mutex.h>

#include "harness/catch.h"
#include "harness/child.h"

using namespace opyard;
using namespace std::chrono_literals;

namespace {

template <class Lock>
int count_on_four_threads() {
  Lock mutex;
  int count = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 20000; ++i) {
        const std::lock_guard lock(mutex);
        const int before = count;
        if (i % 4000 == 0) std::this_thread::yield();
        count = before + 1;
      }
    });
  }
  threads.clear();
  return count;
}

}  // namespace

TEST_CASE("each mutex lets one thread in at a time", "[threads]") {
  CHECK(count_on_four_threads<Mutex>() == 80000);
  CHECK(count_on_four_threads<RecursiveMutex>() == 80000);
}

TEST_CASE("a fork waits for the work under a Mutex") {
  Mutex mutex;
  int steps = 0;
  std::latch locked(1);
  const std::jthread worker([&] {
    const std::lock_guard lock(mutex);
    ++steps;
    locked.count_down();
    std::this_thread::sleep_for(30ms);
    ++steps;
  });
  locked.wait();
  CHECK(holds_in_child([&] { return mutex.try_lock() && steps == 2; }));
}

TEST_CASE("a thread may fork under a Mutex for which another waits, and holds it still in the child") {
  Mutex mutex;
  std::unique_lock lock(mutex);
  const std::jthread waiter([&] { const std::lock_guard later(mutex); });
  std::this_thread::sleep_for(10ms);
  CHECK(holds_in_child([&] { return !mutex.try_lock(); }));
  lock.unlock();
}

TEST_CASE("a child takes over the RecursiveMutex of a thread that it lacks") {
  RecursiveMutex mutex;
  std::latch locked(1);
  std::latch may_unlock(1);
  const std::jthread holder([&] {
    const std::lock_guard outer(mutex);
    const std::lock_guard inner(mutex);
    locked.count_down();
    may_unlock.wait();
  });
  locked.wait();
  CHECK(holds_in_child([&] {
    std::unique_lock lock(mutex);
    lock.unlock();
    std::thread([&] { const std::lock_guard again(mutex); }).join();
    return true;
  }));
  may_unlock.count_down();
}

TEST_CASE("a fork waits for a static local that another thread is initialising") {
  std::latch begun(1);
  const auto value = [&] {
    static const int slow = [&] {
      begun.count_down();
      std::this_thread::sleep_for(30ms);
      return 7;
    }();
    return slow;
  };
  const std::jthread first(value);
  begun.wait();
  CHECK(holds_in_child([&] { return value() == 7; }));
}
