#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include <opyard/base/export.h>
#include <opyard/detail/folded_loads.h>
#include <opyard/dispatcher/table.h>
#include <opyard/keys/key.h>

namespace opyard {
namespace detail {

/// Names the table that a running call uses. Each thread has an array of them, one for each depth.
using HazardPointer = std::atomic<const Table*>;

inline constexpr std::uint64_t max_call_depth = 512;
/// Calls that are nested deeper take the slow path, which also checks that the stack has room.
inline constexpr std::uint64_t fast_call_depth = 4;
/// The array is aligned so that the low bits of an address in it, or just past it, are a depth.
inline constexpr std::uintptr_t hazard_alignment = 2 * max_call_depth * sizeof(HazardPointer);
/// Sends every call of a thread to the slow path: it is not enrolled yet, or needs fences.
inline constexpr std::uintptr_t slow_calls_bit = 1;

constexpr std::uint64_t depth_at(std::uintptr_t hazard) noexcept {
  return hazard % hazard_alignment / sizeof(HazardPointer);
}

/// The keys of the live IncludeKeysOnAllThreads guards.
extern OPYARD_API std::atomic<std::uint64_t> included_everywhere;

struct ThreadState {
  /// The address of the hazard pointer for this thread's next call. Only this thread writes it.
  std::atomic<std::uintptr_t> next_hazard{slow_calls_bit};
  std::uint64_t include = 0;
  std::uint64_t keep = ~std::uint64_t{0};  ///< The complement of the excluded keys.
  std::atomic<bool> is_awaited{false};     ///< Something waits for the end of this thread's outermost call.

  std::uint64_t apply(std::uint64_t keys) const noexcept {
    // Relaxed: a layer's kernel is reached through a table, which is published on its own.
    return or_relaxed(keys | include, included_everywhere) & keep;
  }
};

// Not thread_local, for which a compiler may still look for an initialiser on every use.
[[gnu::tls_model("initial-exec")]] extern OPYARD_API __thread ThreadState this_thread;

/// How many calls the calling thread is in.
inline std::uint64_t call_depth() noexcept {
  return depth_at(this_thread.next_hazard.load(std::memory_order_relaxed));
}

/// The name of the innermost operator that the calling thread is running, for errors. Empty if there is none.
[[gnu::cold]] OPYARD_API std::string_view running_operator() noexcept;

/// Gives `running_operator` its answer where a kernel runs with no call: on a worker thread, or under static
/// dispatch. The calls that the kernel makes keep their own names.
class OPYARD_API RunningOperator {
 public:
  [[nodiscard]] explicit RunningOperator(std::string_view name) noexcept : name_(name), depth_(call_depth()) {
    innermost = this;
  }
  RunningOperator(const RunningOperator&) = delete;
  RunningOperator& operator=(const RunningOperator&) = delete;
  ~RunningOperator() { innermost = outer_; }

 private:
  friend std::string_view running_operator() noexcept;
  [[gnu::tls_model("initial-exec")]] static __thread const RunningOperator* innermost;

  std::string_view name_;
  std::uint64_t depth_;
  const RunningOperator* outer_ = innermost;
};

/// Does what CallScope's constructor does, in any case, and returns the table.
[[gnu::cold]] OPYARD_API const Table* enter_call_slowly(const OperatorSlot& slot, std::uint64_t keys);
// Not `cold`, for which GCC would move the return of every caller out of line with it.
OPYARD_API void end_awaited_call() noexcept;

/// Holds an operator's table, as a hazard pointer. While this is on a thread's stack, neither that table nor
/// the kernels and plugins that it leads to are freed.
class CallScope {
 public:
  /// A scope that has begun, and must now be handed to the constructor.
  struct Entered {
    std::uintptr_t hazard;
    const Table* table;
  };

  /// The fast path. A caller whose own slow path is a function keeps no value in a register for it.
  [[gnu::always_inline]] static bool try_enter(const OperatorSlot& slot, Entered& entered) noexcept {
    constexpr std::uintptr_t slow_bits =
        (hazard_alignment - (fast_call_depth * sizeof(HazardPointer))) | slow_calls_bit;
    const std::uintptr_t hazard = this_thread.next_hazard.load(std::memory_order_relaxed);
    if (OPYARD_DETAIL_RARELY((hazard & slow_bits) != 0)) return false;
    const Table* const table = slot.table.load(std::memory_order_relaxed);
    // These stores must be visible before the slot is read again. The reclaimer's membarrier is that fence,
    // so here only the compiler has to keep the order. Release: an earlier call's last use of the table
    // that was named there comes before the reclaimer frees it.
    reinterpret_cast<HazardPointer*>(hazard)->store(table, std::memory_order_release);
    this_thread.next_hazard.store(hazard + sizeof(HazardPointer), std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    entered = {hazard, table};
    // Acquire: the table was filled before it was published.
    if (!OPYARD_DETAIL_RARELY(differs_acquire(slot.table, table))) return true;
    abandon(entered);
    return false;
  }

  /// For a caller that has used nothing yet, and goes on to make another scope.
  static void abandon(Entered entered) noexcept {
    this_thread.next_hazard.store(entered.hazard, std::memory_order_relaxed);
  }

  [[gnu::always_inline]] explicit CallScope(Entered entered) noexcept : entered_(entered) {}
  [[gnu::always_inline]] CallScope(const OperatorSlot& slot, std::uint64_t keys) {
    if (try_enter(slot, entered_)) return;
    entered_.table = enter_call_slowly(slot, keys);
    entered_.hazard = this_thread.next_hazard.load(std::memory_order_relaxed) - sizeof(HazardPointer);
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  [[gnu::always_inline]] ~CallScope() {
    // Release: the kernel's last use of its state comes before the reclaimer frees it. The flag is ordered
    // after the store by the reclaimer's membarrier, as above.
    this_thread.next_hazard.store(entered_.hazard, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (OPYARD_DETAIL_RARELY(this_thread.is_awaited.load(std::memory_order_relaxed))) end_awaited_call();
  }

  const Table& table() const noexcept { return *entered_.table; }

 private:
  Entered entered_{};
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
/// order, on any thread. Throws ArgumentError for a backend or a layout.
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
/// for them all. Throws ArgumentError for a backend or a layout, without which a call has no meaning.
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
