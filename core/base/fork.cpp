#include <opyard/detail/fork.h>

#include <pthread.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include <opyard/base/mutex.h>

namespace opyard {
namespace detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How many threads defer forks. There are several counts, so that threads seldom share a cache line.
struct alignas(64) Count {
  std::atomic<int> threads{0};
};
constinit Count counts[32];
alignas(64) constinit std::atomic<bool> forking{false};

constinit std::atomic<std::uint32_t> last_thread{0};
// Written only in a child, before it has a second thread.
constinit std::uint32_t last_inherited_thread = 0;
constinit std::uint32_t forking_thread = 0;

[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint32_t own_number = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local int deferrals = 0;

void add_to_own_count(int change) {
  std::atomic<int>& count = counts[thread_number() % std::size(counts)].threads;
  if (__libc_single_threaded != 0) {
    count.store(count.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
  } else {
    count += change;  // seq_cst, with `forking`: either the fork sees this thread, or this thread the fork.
  }
}

bool others_defer() {
  int threads = 0;
  for (const Count& count : counts) threads += count.threads;
  return threads > (deferrals > 0 ? 1 : 0);
}

/// Keeps threads from deferring anew, and waits for those that do. One that is kept out may hold a lock that
/// another needs to finish, such as the dynamic linker's, so from time to time they are all let in again.
void before_fork() {
  const Clock::time_point deadline = Clock::now() + 10s;
  for (Clock::duration patience = 1ms;; patience *= 2) {
    while (forking.exchange(true)) std::this_thread::sleep_for(50us);
    const Clock::time_point next_try = std::min(Clock::now() + patience, deadline);
    bool deferred = others_defer();
    for (; deferred && Clock::now() < next_try; deferred = others_defer()) std::this_thread::sleep_for(20us);
    if (!deferred || next_try == deadline) break;
    forking = false;
    std::this_thread::sleep_for(200us);
  }
  // The handlers of other libraries may use opyard, and must not wait for this very fork.
  if (deferrals++ == 0) add_to_own_count(1);
}

void after_fork_in_parent() {
  allow_forks();
  forking = false;
}

void after_fork_in_child() {
  forking_thread = thread_number();
  last_inherited_thread = last_thread;
  for (Count& count : counts) count.threads = 0;
  add_to_own_count(1);
  after_fork_in_parent();
}

// First, so that in a child this runs before the handlers of opyard's other parts.
[[gnu::constructor(101)]] void handle_forks() {
  pthread_atfork(&before_fork, &after_fork_in_parent, &after_fork_in_child);
}

}  // namespace

void defer_forks() noexcept {
  if (deferrals++ > 0) return;
  for (add_to_own_count(1); forking; add_to_own_count(1)) {
    add_to_own_count(-1);
    while (forking) std::this_thread::sleep_for(50us);
  }
}

void allow_forks() noexcept {
  if (--deferrals == 0) add_to_own_count(-1);
}

std::uint32_t thread_number() noexcept {
  while (OPYARD_UNLIKELY(own_number == 0)) own_number = ++last_thread % (1U << 31U);
  return own_number;
}

bool was_left_behind(std::uint32_t thread) noexcept {
  return thread <= last_inherited_thread && thread != forking_thread;
}

}  // namespace detail

DeferFork::DeferFork() noexcept { detail::defer_forks(); }
DeferFork::~DeferFork() { detail::allow_forks(); }

}  // namespace opyard

// A child would wait for ever for a `static` local that another thread was initialising. So opyard's
// libraries and plugins are linked with --wrap for the three functions that guard those, and get these
// instead. NOLINTBEGIN(*-reserved-identifier,*-identifier-naming)
extern "C" {

int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard) noexcept;
void __real___cxa_guard_abort(void* guard) noexcept;

OPYARD_API int __wrap___cxa_guard_acquire(void* guard) {
  const opyard::DeferFork while_acquiring;
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise != 0) opyard::detail::defer_forks();
  return must_initialise;
}

OPYARD_API void __wrap___cxa_guard_release(void* guard) noexcept {
  __real___cxa_guard_release(guard);
  opyard::detail::allow_forks();
}

OPYARD_API void __wrap___cxa_guard_abort(void* guard) noexcept {
  __real___cxa_guard_abort(guard);
  opyard::detail::allow_forks();
}
}
// NOLINTEND(*-reserved-identifier,*-identifier-naming)
