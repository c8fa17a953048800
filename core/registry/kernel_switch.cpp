#include "core/registry/kernel_switch.h"

#include "core/registry/picks.h"
#include "core/registry/trace.h"

namespace opyard::detail {
namespace {

const KernelSwitch::Option* option_for(const KernelSwitch& self, const BoxedCall& call) {
  if (innermost_pick != nullptr) {
    const auto age_of = [](const KernelSwitch::Option& option) { return option.kernel->age; };
    if (const auto* picked = find_picked(*self.op, std::span(self.options), age_of)) return picked;
  }
  // A switch at an autograd key also sees the calls that are bound for a higher layout.
  if (!self.choices || (KeyAccess::bits(call.keys()) & layout_bits) >= 2 * self.layout) return nullptr;
  const std::size_t winner = self.choices->winner(call.args());
  return winner != ChoiceTable::no_winner ? self.winners[winner] : nullptr;
}

[[gnu::noinline]] bool option_declines(const KernelSwitch& self, const KernelRecord& kernel,
                                       const BoxedCall& call) {
  if (kernel.test(kernel.predicate.state, call)) return false;
  if (self.is_traced) trace_kernel(kernel, call, " declines");
  return true;
}

/// A call knows the entry that it was made for, and `call_next` goes on from there.
[[gnu::noinline]] void run_with_own_call(const KernelEntry& entry, BoxedCall& call) {
  const OperatorSlot& slot = OperatorAccess::slot(call.op());
  const std::span<Value> results(call.results().data(), slot.result_count);
  BoxedRunner::run(slot, entry, KeyAccess::bits(call.keys()), call.args(), results);
  for (Value& result : results) call.add_result(std::move(result));
}

}  // namespace

void KernelSwitch::run(void* state, BoxedCall& call) {
  const auto& self = *static_cast<const KernelSwitch*>(state);
  const Option* const option = option_for(self, call);
  if (option == nullptr || option->target.index == 0 ||
      (option->kernel->test != nullptr && option_declines(self, *option->kernel, call))) {
    self.usual.entry->boxed(self.usual.entry->state, call);
  } else if (option->needs_own_call) {
    run_with_own_call(*option->target.entry, call);
  } else {
    option->target.entry->boxed(option->target.entry->state, call);
  }
}

}  // namespace opyard::detail
