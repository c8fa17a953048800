#include "core/dispatcher/reclaim.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include <opyard/dispatcher/thread_state.h>

#include "core/base/fail.h"
#include "core/dispatcher/slot.h"
#include "core/keys/key_bits.h"

// Present only in a process that runs under ThreadSanitizer, which cannot see a membarrier.
extern "C" [[gnu::weak]] OPYARD_API void __tsan_init();  // NOLINT(*-reserved-identifier,*-identifier-naming)

namespace opyard {
namespace detail {

__thread ThreadState this_thread;
// On a cache line of its own: every call reads it, and only the reclaimer writes it.
alignas(64) constinit std::atomic<std::uint64_t> global_epoch{epoch_step};

namespace {

/// A barrier interrupts every busy thread, so garbage that can wait does, until there is this much.
constexpr std::size_t batch_size = 64;
constexpr std::uint64_t no_epoch = std::numeric_limits<std::uint64_t>::max();

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

std::uint64_t epoch_of(const ThreadState& thread) {
  // seq_cst pairs with the exchange of a reader that has no membarrier, and acquires its exit from a call.
  const std::uint64_t epoch = thread.calls.load() / epoch_step * epoch_step;
  return epoch == 0 ? no_epoch : epoch;
}

class Reclaimer {
 public:
  /// Never destroyed: threads may call and exit after main has returned.
  static Reclaimer& instance() {
    static auto* const reclaimer = new Reclaimer;
    return *reclaimer;
  }

  bool readers_need_fence() const { return !has_membarrier_; }

  void enrol() {
    if (pthread_getspecific(exit_key_) != nullptr) return;
    const std::lock_guard lock(mutex_);
    threads_.reserve(threads_.size() + 1);
    if (pthread_setspecific(exit_key_, &this_thread) != 0) throw std::bad_alloc();
    threads_.push_back(&this_thread);
  }

  void retire(Garbage garbage) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t epoch = global_epoch.load(std::memory_order_relaxed);  // It changes under the mutex.
    if (garbage.urgent) {
      ++urgent_;
      newest_urgent_ = epoch;
    }
    ++fresh_;
    retired_.push_back({std::move(garbage), epoch});
  }

  /// Returns whether every call that began before `epoch` has ended.
  bool collect(bool force, std::uint64_t epoch = 0) {
    std::vector<Garbage> unused;  // Declared first, so that it is freed after the unlock.
    const std::lock_guard lock(mutex_);
    if (!force && urgent_ == 0 && fresh_ < batch_size) return false;
    fresh_ = 0;
    global_epoch += epoch_step;
    std::uint64_t oldest = oldest_call();
    if (urgent_ > 0 && ask_laggards_to_collect()) oldest = oldest_call();
    for (; !retired_.empty() && retired_.front().epoch < oldest; retired_.pop_front()) {
      urgent_ -= unused.emplace_back(std::move(retired_.front().garbage)).urgent ? 1 : 0;
    }
    return epoch < oldest;
  }

 private:
  struct Retired {
    Garbage garbage;
    std::uint64_t epoch;  // A call that began at a later one cannot have seen it.
  };

  Reclaimer()
      : has_membarrier_(__tsan_init == nullptr && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) {
    if (pthread_key_create(&exit_key_, [](void*) { instance().leave(); }) != 0) throw std::bad_alloc();
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().forget_other_threads(); });
  }

  /// In the child of a fork, their calls would never end.
  void forget_other_threads() {
    std::erase_if(threads_, [](const ThreadState* thread) { return thread != &this_thread; });
    mutex_.unlock();
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    std::erase(threads_, &this_thread);
    this_thread.calls = max_call_depth;  // A later destructor that makes a call enrols again.
  }

  /// The epoch of the oldest call that is running.
  std::uint64_t oldest_call() const {
    // A thread enrols under the mutex, so when there is no other, there is nobody to interrupt.
    const bool alone = threads_.empty() || (threads_.size() == 1 && threads_[0] == &this_thread);
    if (!alone && has_membarrier_ && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return 0;
    std::uint64_t oldest = no_epoch;
    for (const ThreadState* thread : threads_) oldest = std::min(oldest, epoch_of(*thread));
    return oldest;
  }

  /// Flags the threads whose calls hold urgent garbage back. Each either sees its flag when its call ends,
  /// or has ended it by the next barrier, so the caller looks again if this flagged any.
  bool ask_laggards_to_collect() const {
    bool flagged = false;
    for (ThreadState* thread : threads_) {
      if (epoch_of(*thread) <= newest_urgent_ && !thread->delays_unload.exchange(true)) flagged = true;
    }
    return flagged;
  }

  const bool has_membarrier_;
  pthread_key_t exit_key_{};
  std::mutex mutex_;
  std::vector<ThreadState*> threads_;
  std::deque<Retired> retired_;  // Oldest first.
  std::size_t urgent_ = 0;
  std::uint64_t newest_urgent_ = 0;  // The epoch of the last of them.
  std::size_t fresh_ = 0;            // Retired since the last collection.
};

// Registering for membarrier takes milliseconds once a second thread exists, so it is done at load.
[[maybe_unused]] const Reclaimer& reclaimer_at_load = Reclaimer::instance();

bool inside_call() { return this_thread.calls.load(std::memory_order_relaxed) >= epoch_step; }  // Our own.

}  // namespace

std::uint64_t enter_call_slowly(const OperatorSlot& slot, std::uint64_t keys) {
  if (inside_call()) {
    slot.table.load(std::memory_order_acquire)->find(keys);  // As in the call itself.
    const auto key = highest_key(keys);
    fail<DispatchError>(
        "{} at {}: calls are nested {} deep, which is the limit.\n"
        "  A kernel that calls its own operator must redispatch with keys.below(), or exclude its key.",
        slot_of(slot).schema.name, key ? key->name() : "no key", max_call_depth);
  }
  Reclaimer& reclaimer = Reclaimer::instance();
  reclaimer.enrol();
  // seq_cst, with the reclaimer's: either it sees this call, or this call sees the newest table.
  this_thread.calls.exchange(global_epoch.load() + 1);
  global_epoch.load();
  return reclaimer.readers_need_fence() ? max_call_depth : 0;
}

void free_what_waited() noexcept {
  if (inside_call()) return;
  this_thread.delays_unload = false;
  collect_garbage();
}

void retire(Garbage garbage) { Reclaimer::instance().retire(std::move(garbage)); }

void collect_garbage() noexcept { Reclaimer::instance().collect(false); }

}  // namespace detail

void wait_for_running_calls() {
  if (detail::inside_call()) detail::fail<DispatchError>("a kernel cannot wait for running calls: it is one");
  const std::uint64_t now = detail::global_epoch;
  for (auto pause = std::chrono::microseconds(10); !detail::Reclaimer::instance().collect(true, now);
       pause = std::min<std::chrono::microseconds>(2 * pause, std::chrono::milliseconds(5))) {
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace opyard
