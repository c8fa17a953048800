#include "core/dispatcher/running_operator.h"

#include <opyard/dispatcher/thread_state.h>

#include "core/dispatcher/slot.h"

namespace opyard::detail {
namespace {

/// With a `back` of 1 that of the innermost call, and so on outwards.
std::string_view operator_of_call(std::uint64_t back) noexcept {
  // Relaxed: only this thread writes its hazard pointers.
  const std::uintptr_t next = this_thread.next_hazard.load(std::memory_order_relaxed) & ~slow_calls_bit;
  const Table* const table =
      (reinterpret_cast<const HazardPointer*>(next) - back)->load(std::memory_order_relaxed);
  const OperatorSlot* const slot = table == nullptr ? nullptr : table->facts().slot;
  return slot == nullptr ? std::string_view() : slot_of(*slot).schema.name;
}

}  // namespace

[[gnu::tls_model("initial-exec")]] __thread const RunningOperator* RunningOperator::innermost = nullptr;

std::string_view running_operator() noexcept {
  const std::uint64_t depth = call_depth();
  const RunningOperator* const named = RunningOperator::innermost;
  if (named != nullptr && named->depth_ == depth) return named->name_;
  return depth == 0 ? std::string_view() : operator_of_call(1);
}

std::vector<std::string_view> running_operators() {
  std::vector<std::string_view> names;
  for (std::uint64_t back = 1; back <= call_depth(); ++back) {
    const std::string_view name = operator_of_call(back);
    if (!name.empty() && (names.empty() || names.back() != name)) names.push_back(name);
  }
  return names;
}

}  // namespace opyard::detail
