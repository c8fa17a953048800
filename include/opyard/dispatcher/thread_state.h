#pragma once

#include <atomic>
#include <cstdint>

#include <opyard/base/export.h>
#include <opyard/keys/key.h>

namespace opyard {
namespace detail {

struct OperatorSlot;

inline constexpr std::uint64_t max_call_depth = 512;
inline constexpr std::uint64_t epoch_step = 2 * max_call_depth;

/// The keys of the live IncludeKeysOnAllThreads guards.
extern OPYARD_API std::atomic<std::uint64_t> included_everywhere;

struct ThreadState {
  /// The epoch at which the outermost call began (0 outside calls), plus the depth of calls. One bit,
  /// `max_call_depth`, sends a call to the slow path: too deep, or not enrolled yet, or in need of a fence.
  std::atomic<std::uint64_t> calls{max_call_depth};
  std::uint64_t include = 0;
  std::uint64_t keep = ~std::uint64_t{0};  ///< The complement of the excluded keys.
  std::atomic<bool> delays_unload{false};  ///< Something waits to be freed when this thread's call ends.

  std::uint64_t apply(std::uint64_t keys) const noexcept {
    // Relaxed: a layer's kernel is reached through a table, which is published on its own.
    return (keys | include | included_everywhere.load(std::memory_order_relaxed)) & keep;
  }
};

// Not thread_local, for which a compiler may still look for an initialiser on every use.
[[gnu::tls_model("initial-exec")]] extern OPYARD_API __thread ThreadState this_thread;
extern OPYARD_API std::atomic<std::uint64_t> global_epoch;

/// Enters a call, and returns what to restore at its end.
[[gnu::cold]] OPYARD_API std::uint64_t enter_call_slowly(const OperatorSlot& slot, std::uint64_t keys);
[[gnu::cold]] OPYARD_API void free_what_waited() noexcept;

/// While one of these is on a thread's stack, no table, kernel or plugin that the thread can reach is freed.
class CallScope {
 public:
  [[gnu::always_inline]] CallScope(const OperatorSlot& slot, std::uint64_t keys)
      : outer_(this_thread.calls.load(std::memory_order_relaxed)) {
    if (OPYARD_UNLIKELY((outer_ & max_call_depth) != 0)) {
      outer_ = enter_call_slowly(slot, keys);
      return;
    }
    // Acquire: whoever sees an epoch also sees every table that was published before it began.
    const std::uint64_t epoch = global_epoch.load(std::memory_order_acquire);
    const std::uint64_t base = outer_ == 0 ? epoch : outer_;
    // This store must be visible before the table is read. The reclaimer's membarrier is that fence, so
    // here only the compiler has to keep the order.
    this_thread.calls.store(base + 1, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  [[gnu::always_inline]] ~CallScope() {
    // Release: the kernel's last use of its state comes before the reclaimer frees it. The flag is ordered
    // after the store by the reclaimer's membarrier, as above.
    this_thread.calls.store(outer_, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (OPYARD_UNLIKELY(this_thread.delays_unload.load(std::memory_order_relaxed))) free_what_waited();
  }

 private:
  std::uint64_t outer_;
};

}  // namespace detail

/// Adds keys to the calls that this thread makes in a scope.
class IncludeKeys {
 public:
  [[nodiscard]] explicit IncludeKeys(KeySet keys) noexcept {
    detail::this_thread.include |= detail::KeyAccess::bits(keys);
  }
  IncludeKeys(const IncludeKeys&) = delete;
  IncludeKeys& operator=(const IncludeKeys&) = delete;
  ~IncludeKeys() { detail::this_thread.include = outer_; }

 private:
  std::uint64_t outer_ = detail::this_thread.include;
};

/// Adds layers to the calls of every thread, present and future, while it lives. Such guards may end in any
/// order, on any thread. Throws ArgumentError for a back end or a layout.
class OPYARD_API IncludeKeysOnAllThreads {
 public:
  [[nodiscard]] explicit IncludeKeysOnAllThreads(KeySet keys);
  IncludeKeysOnAllThreads(const IncludeKeysOnAllThreads&) = delete;
  IncludeKeysOnAllThreads& operator=(const IncludeKeysOnAllThreads&) = delete;
  ~IncludeKeysOnAllThreads();

 private:
  std::uint64_t layers_;
};

/// Hides layers from the calls that this thread makes in a scope, included or not. One autograd key stands
/// for them all. Throws ArgumentError for a back end or a layout, without which a call has no meaning.
class OPYARD_API ExcludeKeys {
 public:
  [[nodiscard]] explicit ExcludeKeys(KeySet keys) {
    if ((detail::KeyAccess::bits(keys) & detail::layout_bits) != 0) refuse(keys);
    detail::this_thread.keep &= ~(detail::KeyAccess::bits(keys) & detail::layer_bits);
  }
  ExcludeKeys(const ExcludeKeys&) = delete;
  ExcludeKeys& operator=(const ExcludeKeys&) = delete;
  ~ExcludeKeys() { detail::this_thread.keep = outer_; }

 private:
  [[noreturn]] static void refuse(KeySet keys);

  std::uint64_t outer_ = detail::this_thread.keep;
};

/// Blocks until the calls that other threads are making now have returned. After that, no kernel that was
/// removed before is running, so what it captured by reference may go. Throws DispatchError inside a kernel.
OPYARD_API void wait_for_running_calls();

}  // namespace opyard
