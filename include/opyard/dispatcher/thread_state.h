#pragma once

#include <atomic>
#include <cstdint>

#include <opyard/base/export.h>
#include <opyard/dispatcher/table.h>
#include <opyard/keys/key.h>

namespace opyard {
namespace detail {

inline constexpr std::uint64_t max_call_depth = 512;
/// Calls that are nested deeper take the slow path, which also checks that the stack has room.
inline constexpr std::uint64_t fast_call_depth = 4;
/// Beside a thread's depth, it sends every call to the slow path: the thread is not enrolled yet, or needs
/// fences.
inline constexpr std::uint64_t slow_calls_bit = 2 * max_call_depth;

/// The keys of the live IncludeKeysOnAllThreads guards.
extern OPYARD_API std::atomic<std::uint64_t> included_everywhere;

struct ThreadState {
  std::atomic<std::uint64_t> depth{slow_calls_bit};  ///< How many calls this thread is in.
  std::uint64_t include = 0;
  std::uint64_t keep = ~std::uint64_t{0};  ///< The complement of the excluded keys.
  std::atomic<bool> is_awaited{false};     ///< Something waits for the end of this thread's outermost call.
  std::atomic<const Table*> tables[fast_call_depth] = {};  ///< Those of its calls, the outermost first.

  std::uint64_t apply(std::uint64_t keys) const noexcept {
    // Relaxed: a layer's kernel is reached through a table, which is published on its own.
    return (keys | include | included_everywhere.load(std::memory_order_relaxed)) & keep;
  }
};

// Not thread_local, for which a compiler may still look for an initialiser on every use.
[[gnu::tls_model("initial-exec")]] extern OPYARD_API __thread ThreadState this_thread;

/// How many calls the calling thread is in.
inline std::uint64_t call_depth() noexcept {
  return this_thread.depth.load(std::memory_order_relaxed) % slow_calls_bit;  // Only this thread writes it.
}

struct EnteredCall {
  const Table* table;
  std::uint64_t outer_depth;  ///< What to restore at the end of the call.
};

[[gnu::cold]] OPYARD_API EnteredCall enter_call_slowly(const OperatorSlot& slot, std::uint64_t keys,
                                                       std::uint64_t outer_depth);
[[gnu::cold]] OPYARD_API void end_awaited_call() noexcept;

/// Holds an operator's table, as a hazard pointer. While this is on a thread's stack, neither that table nor
/// the kernels and plugins that it leads to are freed.
class CallScope {
 public:
  [[gnu::always_inline]] CallScope(const OperatorSlot& slot, std::uint64_t keys)
      : call_{slot.table.load(std::memory_order_relaxed), this_thread.depth.load(std::memory_order_relaxed)} {
    if (!OPYARD_UNLIKELY(call_.outer_depth >= fast_call_depth)) {
      // These stores must be visible before the slot is read again. The reclaimer's membarrier is that fence,
      // so here only the compiler has to keep the order. Release: an earlier call's last use of the table
      // that this one replaces comes before the reclaimer frees it.
      this_thread.tables[call_.outer_depth].store(call_.table, std::memory_order_release);
      this_thread.depth.store(call_.outer_depth + 1, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      // Acquire: the table was filled before it was published.
      if (!OPYARD_UNLIKELY(slot.table.load(std::memory_order_acquire) != call_.table)) return;
    }
    call_ = enter_call_slowly(slot, keys, call_.outer_depth);
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  [[gnu::always_inline]] ~CallScope() {
    // Release: the kernel's last use of its state comes before the reclaimer frees it. The flag is ordered
    // after the store by the reclaimer's membarrier, as above.
    this_thread.depth.store(call_.outer_depth, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (OPYARD_UNLIKELY(this_thread.is_awaited.load(std::memory_order_relaxed))) end_awaited_call();
  }

  const Table& table() const noexcept { return *call_.table; }

 private:
  EnteredCall call_;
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
