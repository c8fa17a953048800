#include <opyard/dispatcher/thread_state.h>

#include "core/dispatcher/slot.h"

namespace opyard::detail {

[[gnu::tls_model("initial-exec")]] __thread const RunningOperator* RunningOperator::innermost = nullptr;

std::string_view running_operator() noexcept {
  const std::uint64_t depth = call_depth();
  const RunningOperator* const named = RunningOperator::innermost;
  if (named != nullptr && named->depth_ == depth) return named->name_;
  if (depth == 0) return {};
  // Relaxed: only this thread writes its hazard pointers.
  const std::uintptr_t next = this_thread.next_hazard.load(std::memory_order_relaxed) & ~slow_calls_bit;
  const Table* const table = reinterpret_cast<const HazardPointer*>(next)[-1].load(std::memory_order_relaxed);
  const OperatorSlot* const slot = table == nullptr ? nullptr : table->facts().slot;
  return slot == nullptr ? std::string_view() : slot_of(*slot).schema.name;
}

}  // namespace opyard::detail
