#include "core/dispatcher/callers.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>
#include <opyard/detail/thread_stack.h>

#include "core/dispatcher/barrier.h"
#include "core/dispatcher/reclaim.h"
#include "core/dispatcher/slot.h"

namespace opyard {
namespace detail {

__thread ThreadState this_thread;

namespace {

/// Tells when nested calls are about to overflow the calling thread's stack.
class StackGauge {
 public:
  /// Whether one more call fits, as large as those so far, and after it the error that ends a recursion.
  bool has_room(std::uint64_t depth) {
    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (!stack_) stack_ = ThreadStack::measure();
    if (depth == fast_call_depth) first_frame_ = frame;
    const bool can_tell = depth > fast_call_depth && first_frame_ - frame < bytes();
    const std::size_t call_bytes = can_tell ? (first_frame_ - frame) / (depth - fast_call_depth) : 0;
    return stack_->has_room(frame, 2 * call_bytes);
  }

  std::size_t bytes() const { return stack_->bytes; }

 private:
  std::optional<ThreadStack> stack_;
  std::uintptr_t first_frame_ = 0;  // Of the outermost call that was gauged.
};

struct alignas(hazard_alignment) HazardPointers {
  HazardPointer at[max_call_depth] = {};
};

/// The part of a thread's state that only the slow path and the reclaimer use.
struct Caller {
  ThreadState& state = this_thread;
  std::uint64_t last_idle = 0;  ///< The newest wait since which it has been outside calls. Under the mutex.
  StackGauge stack;
  std::unique_ptr<HazardPointers> hazards = std::make_unique<HazardPointers>();

  // seq_cst pairs with the exchange of a call that has no barrier, and acquires the end of any call.
  std::uint64_t depth() const { return depth_at(state.next_hazard); }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Caller* this_caller = nullptr;

class Callers {
 public:
  /// Never destroyed: threads may call and exit after main has returned.
  static Callers& instance() {
    static auto* const callers = new Callers;
    return *callers;
  }

  void enrol() {
    std::list<Caller> own(1);
    if (pthread_setspecific(exit_key_, &own.front()) != 0) throw std::bad_alloc();
    this_caller = &own.front();
    const std::lock_guard lock(mutex_);
    this_caller->last_idle = waits_;
    this_thread.next_hazard = reinterpret_cast<std::uintptr_t>(this_caller->hazards.get()) |
                              (has_process_barrier() ? 0 : slow_calls_bit);
    all_.splice(all_.end(), own);
  }

  bool visit_held_tables(absl::FunctionRef<bool(const Table*)> visit) {
    const std::lock_guard lock(mutex_);
    barrier();
    bool asked = false;
    for (Caller& caller : all_) {
      for (std::uint64_t depth = caller.depth(); depth-- > 0;) {
        if (visit(caller.hazards->at[depth]) && !caller.state.is_awaited.exchange(true)) asked = true;
      }
    }
    return asked;
  }

  std::uint64_t begin_wait() {
    const std::lock_guard lock(mutex_);
    barrier();
    return ++waits_;
  }

  /// Whether each thread has been outside calls since that wait began.
  bool has_ended(std::uint64_t wait) {
    const std::lock_guard lock(mutex_);
    bool ended = true;
    for (Caller& caller : all_) {
      if (caller.last_idle >= wait) continue;
      if (caller.depth() == 0) {
        caller.last_idle = waits_;
      } else {
        caller.state.is_awaited = true;  // A busy thread may never be caught between two calls.
        ended = false;
      }
    }
    return ended;
  }

  void note_idle() {
    const std::lock_guard lock(mutex_);
    this_caller->last_idle = waits_;
  }

 private:
  Callers() {
    if (pthread_key_create(&exit_key_, [](void*) { instance().leave(); }) != 0) throw std::bad_alloc();
    // In the child of a fork, the calls of other threads would never end.
    pthread_atfork(nullptr, nullptr, [] {
      instance().all_.remove_if([](const Caller& caller) { return &caller != this_caller; });
    });
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    all_.remove_if([](const Caller& caller) { return &caller == this_caller; });
    this_caller = nullptr;
    this_thread.next_hazard = slow_calls_bit;  // A later destructor that makes a call enrols again.
  }

  void barrier() const {
    // A thread enrols under the mutex, so when there is no other, there is nobody to interrupt.
    if (all_.size() > (this_caller != nullptr ? 1 : 0)) process_barrier();
  }

  pthread_key_t exit_key_{};
  Mutex mutex_;
  std::list<Caller> all_;
  std::uint64_t waits_ = 0;
};

// Made at load, so that removing a registration needs no memory for it.
[[maybe_unused]] const Callers& callers_at_load = Callers::instance();

[[noreturn]] void throw_too_deep(const OperatorSlot& slot, std::uint64_t keys, std::uint64_t depth) {
  // The innermost call holds a table in which to find the key, if it is a call of the same operator.
  if (const Table* table = this_caller->hazards->at[depth - 1]; table == slot.table) table->find(keys);
  const auto key = highest_key(keys);
  fail<DispatchError>(
      "{} at {}: calls are nested {} deep, which is {}.\n"
      "  A kernel that calls its own operator must redispatch with keys.below(), or exclude its key.",
      slot_of(slot).schema.name, key ? key->name() : "no key", depth,
      depth == max_call_depth ? "the limit"
                              : fmt::format("all that this thread's stack of {} KiB has room for",
                                            this_caller->stack.bytes() >> 10U));
}

}  // namespace

const Table* enter_call_slowly(const OperatorSlot& slot, std::uint64_t keys) {
  if (this_caller == nullptr) Callers::instance().enrol();
  const std::uintptr_t hazard = this_thread.next_hazard.load(std::memory_order_relaxed);  // Our own.
  const std::uint64_t depth = depth_at(hazard);
  if (depth >= fast_call_depth && (depth == max_call_depth || !this_caller->stack.has_room(depth)))
    throw_too_deep(slot, keys, depth);

  // As in CallScope. With no barrier the stores are seq_cst, like the reclaimer's loads: either it sees this
  // call, or this call sees the newest table.
  HazardPointer& held = this_caller->hazards->at[depth];
  for (;;) {
    const Table* const table = slot.table;
    if ((hazard & slow_calls_bit) != 0) {
      held = table;
      this_thread.next_hazard = hazard + sizeof held;
    } else {
      held.store(table, std::memory_order_release);
      this_thread.next_hazard.store(hazard + sizeof held, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    if (slot.table == table) return table;
  }
}

void end_awaited_call() noexcept {
  if (call_depth() > 0) return;
  this_thread.is_awaited = false;
  Callers::instance().note_idle();
  collect_garbage();
}

bool visit_held_tables(absl::FunctionRef<bool(const Table*)> visit) noexcept {
  return Callers::instance().visit_held_tables(visit);
}

}  // namespace detail

void wait_for_running_calls() {
  if (detail::call_depth() > 0)
    detail::fail<DispatchError>("a kernel cannot wait for running calls: it is one");
  detail::Callers& callers = detail::Callers::instance();
  const std::uint64_t wait = callers.begin_wait();
  for (auto pause = std::chrono::microseconds(10); !callers.has_ended(wait);
       pause = std::min<std::chrono::microseconds>(2 * pause, std::chrono::milliseconds(5))) {
    std::this_thread::sleep_for(pause);
  }
  detail::collect_garbage();
}

}  // namespace opyard
