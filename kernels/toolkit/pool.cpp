#include "kernels/toolkit/pool.h"

#include <linux/futex.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

#include <opyard/base/mutex.h>

#include "kernels/toolkit/headroom.h"
#include "kernels/toolkit/placement.h"

namespace opyard::detail {

/// Between `Free` and `Free` again, a worker belongs to one offer.
// NOLINTNEXTLINE(performance-enum-size): it is a futex word.
enum WorkerState : std::uint32_t { Free, Reserved, Offered, Working, Awaited, Done };

struct alignas(128) Worker {
  std::atomic<std::uint32_t> state = Free;
  std::atomic<bool> is_asleep = false;

  // Written while it is `Reserved`.
  Offer::Work work = nullptr;
  void* context = nullptr;
  int number = 0;
  std::atomic<int> offering_cpu = -1;
  Worker* next = nullptr;

  pthread_t thread = {};
};

namespace {

using SteadyClock = std::chrono::steady_clock;
using std::chrono::microseconds;

/// Waking a thread takes about a twentieth of this, so a worker that waits longer gains little.
constexpr microseconds idle_spin(1000);
/// How long a worker may make no progress before it counts as not running.
constexpr microseconds patience(20);

constinit Worker workers[max_workers];
constinit std::atomic<int> started_workers = 0;
/// The threads that are in a shared loop, or have been offered one.
alignas(128) constinit std::atomic<int> occupied_threads = 0;
/// Sleeping workers all wait on this word, so that one system call wakes any of them.
alignas(128) constinit std::atomic<std::uint32_t> bell = 0;

constinit Mutex growing;
constinit std::atomic<SteadyClock::time_point> next_growth;

void futex(std::atomic<std::uint32_t>& word, int operation, std::uint32_t value, std::uint32_t mask = ~0U) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, mask);
}

std::uint32_t bell_mask(const Worker& worker) {
  return 1U << static_cast<unsigned>((&worker - workers) % 32);
}

/// Spins until `is_over` holds, or for that long.
template <class Condition>
bool spin(microseconds limit, const Condition& is_over) {
  if (is_over()) return true;
  const SteadyClock::time_point end = SteadyClock::now() + limit;
  do {
    for (int i = 0; i < 16; ++i) {
#ifdef __x86_64__
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("isb");
#endif
      if (is_over()) return true;
    }
  } while (SteadyClock::now() < end);
  return false;
}

void wait_for_offer(Worker& worker, bool may_spin) {
  const auto is_offered = [&] { return worker.state.load() == Offered; };
  if (may_spin && spin(idle_spin, is_offered)) return;
  // Sequentially consistent: either this thread sees the offer, or the offering one sees that it sleeps.
  const std::uint32_t rung = bell.load();
  worker.is_asleep.store(true);
  if (!is_offered()) futex(bell, FUTEX_WAIT_BITSET_PRIVATE, rung, bell_mask(worker));
  worker.is_asleep.store(false);
}

void* serve(void* self) {
  Worker& worker = *static_cast<Worker*>(self);
  pthread_setname_np(pthread_self(), "opyard worker");
  // Both allocate at their first use in a thread, which would abort once memory has run out.
  [[maybe_unused]] const volatile int exceptions = std::uncaught_exceptions();
  omp_set_num_threads(1);
  while (true) {
    // On the offering thread's core, spinning would only hold that thread up.
    wait_for_offer(worker, leave_cpu(worker.offering_cpu.load(std::memory_order_relaxed)));
    leave_cpu(worker.offering_cpu.load(std::memory_order_relaxed));
    // Acquire: pairs with the store of `Offered`.
    std::uint32_t state = Offered;
    if (!worker.state.compare_exchange_strong(state, Working, std::memory_order_acquire)) continue;
    worker.work(worker.context, worker.number);
    // Release: the work is visible to the offering thread.
    if (worker.state.exchange(Done, std::memory_order_release) == Awaited)
      futex(worker.state, FUTEX_WAKE_BITSET_PRIVATE, 1);
  }
}

/// Leaves fewer than `count` if threads cannot be had, and then does not try again for a while.
void start_workers(int count) {
  // Relaxed: a stale time costs one more try.
  if (SteadyClock::now() < next_growth.load(std::memory_order_relaxed)) return;
  const std::unique_lock lock(growing, std::try_to_lock);
  int started = started_workers.load(std::memory_order_relaxed);
  if (!lock || started >= count) return;
  if (has_room_for_threads(count - started)) {
    for (; started < count; ++started) {
      Worker& worker = workers[started];
      if (pthread_create(&worker.thread, nullptr, serve, &worker) != 0) break;
      allow_every_cpu(worker.thread);
    }
    // Release: whoever counts a worker sees its handle.
    started_workers.store(started, std::memory_order_release);
  }
  if (started < count)
    next_growth.store(SteadyClock::now() + std::chrono::milliseconds(100), std::memory_order_relaxed);
}

/// A worker that the system has put aside in the middle of its work finishes it on this thread's core.
void wait_until_done(Worker& worker) {
  // Acquire: pairs with the store of `Done`.
  const auto is_done = [&] { return worker.state.load(std::memory_order_acquire) == Done; };
  if (spin(patience, is_done)) return;
  const SteadyClock::time_point end = SteadyClock::now() + idle_spin;
  bool is_running = true;
  for (auto used = cpu_time_of(worker.thread); is_running && SteadyClock::now() < end;) {
    if (spin(patience, is_done)) return;
    is_running = std::exchange(used, cpu_time_of(worker.thread)) != used;
  }
  // Once it is done, a worker may narrow its own cores for a moment. So they are read before this exchange.
  CpuLoan loan(worker.thread);
  std::uint32_t state = Working;
  if (worker.state.compare_exchange_strong(state, Awaited, std::memory_order_relaxed) && !is_running)
    loan.lend();
  while (!is_done()) futex(worker.state, FUTEX_WAIT_BITSET_PRIVATE, Awaited);
}

[[gnu::constructor]] void forget_workers_at_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    for (int i = started_workers.exchange(0); i-- > 0;) {
      workers[i].state = Free;
      workers[i].is_asleep = false;
    }
    occupied_threads = 0;
  });
}

}  // namespace

Offer::Offer(int wanted, Work work, void* context) noexcept {
  // Relaxed: the count only keeps the threads from outnumbering the cores.
  const int others = occupied_threads.load(std::memory_order_relaxed);
  if (others > 0) wanted = std::clamp(cpu_count() - others - 1, 0, wanted);
  threads_ += wanted;
  occupied_threads.fetch_add(threads_, std::memory_order_relaxed);
  if (wanted == 0) return;

  const int cpu = sched_getcpu();
  int reached = 0;
  std::uint32_t sleepers = 0;
  for (int i = 0; i < max_workers && reached < wanted; ++i) {
    // Acquire: pairs with `start_workers`.
    if (i >= started_workers.load(std::memory_order_acquire)) {
      start_workers(std::min(i + wanted - reached, max_workers));
      if (i >= started_workers.load(std::memory_order_acquire)) break;
    }
    Worker& worker = workers[i];
    // Acquire: the last offer has finished with the fields.
    std::uint32_t state = Free;
    if (!worker.state.compare_exchange_strong(state, Reserved, std::memory_order_acquire)) continue;
    worker.work = work;
    worker.context = context;
    worker.number = ++reached;
    worker.offering_cpu.store(cpu, std::memory_order_relaxed);
    worker.next = std::exchange(first_, &worker);
    // Sequentially consistent: see `wait_for_offer`. A worker is rung once, however long it takes to get a
    // core.
    worker.state.store(Offered);
    if (worker.is_asleep.load() && worker.is_asleep.exchange(false)) sleepers |= bell_mask(worker);
  }
  if (sleepers == 0) return;
  ++bell;
  futex(bell, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, sleepers);
}

Offer::~Offer() {
  while (first_ != nullptr) {
    Worker& worker = *std::exchange(first_, first_->next);
    // Release, in both cases: the next offer may write the fields.
    std::uint32_t state = Offered;
    if (worker.state.compare_exchange_strong(state, Free, std::memory_order_release,
                                             std::memory_order_relaxed))
      continue;
    wait_until_done(worker);
    worker.state.store(Free, std::memory_order_release);
  }
  occupied_threads.fetch_sub(threads_, std::memory_order_relaxed);
}

}  // namespace opyard::detail
