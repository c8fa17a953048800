// Both mutexes are one futex word: the owner's thread number, and a bit that says that others may be waiting.

#include <opyard/base/mutex.h>

#include <linux/futex.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <opyard/detail/fork.h>

namespace opyard {
namespace {

using Word = std::atomic<std::uint32_t>;

constexpr std::uint32_t contended = 1U << 31U;

/// A thread that has waited passes `contended`, since others may be waiting still.
bool try_take(Word& word, std::uint32_t flag) {
  const std::uint32_t own = detail::thread_number() | flag;
  std::uint32_t owner = word.load(std::memory_order_relaxed);
  if (owner != 0 && !detail::was_left_behind(owner & ~contended)) return false;
  // Acquire: pairs with the release of the last owner.
  if (__libc_single_threaded == 0) return word.compare_exchange_strong(owner, own, std::memory_order_acquire);
  word.store(own, std::memory_order_relaxed);
  return true;
}

/// Returns when the word has changed, or for no reason.
void wait_for_owner(Word& word) {
  // Relaxed: the kernel compares the word again before it sleeps, and nothing is read on the strength of
  // this.
  std::uint32_t owner = word.load(std::memory_order_relaxed);
  if (owner == 0 || !word.compare_exchange_strong(owner, owner | contended, std::memory_order_relaxed))
    return;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, owner | contended, nullptr);
}

void give_up(Word& word) {
  if (__libc_single_threaded != 0) {
    word.store(0, std::memory_order_relaxed);
  } else if ((word.exchange(0, std::memory_order_release) & contended) != 0) {  // Pairs with `try_take`.
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
  }
}

/// A thread that only waits for the mutex defers no fork: the owner may be the one that forks.
bool try_take_deferring_forks(Word& word, std::uint32_t flag) {
  detail::defer_forks();
  if (try_take(word, flag)) return true;
  detail::allow_forks();
  return false;
}

}  // namespace

void Mutex::lock() noexcept {
  for (std::uint32_t flag = 0; !try_take_deferring_forks(owner_, flag); flag = contended)
    wait_for_owner(owner_);
}

bool Mutex::try_lock() noexcept { return try_take_deferring_forks(owner_, 0); }

void Mutex::unlock() noexcept {
  give_up(owner_);
  detail::allow_forks();
}

void RecursiveMutex::lock() noexcept {
  // Relaxed: only this thread can have written its own number.
  if ((owner_.load(std::memory_order_relaxed) & ~contended) == detail::thread_number()) {
    ++count_;
    return;
  }
  for (std::uint32_t flag = 0; !try_take(owner_, flag); flag = contended) wait_for_owner(owner_);
  count_ = 1;
}

void RecursiveMutex::unlock() noexcept {
  if (--count_ == 0) give_up(owner_);
}

}  // namespace opyard
