#include "core/registry/kernel_switch.h"

#include <algorithm>

#include "core/registry/picks.h"
#include "core/registry/trace.h"

namespace opyard::detail {
namespace {

void run_usual(const KernelSwitch& self, BoxedCall& call) {
  self.usual.entry->boxed(self.usual.entry->state, call);
}

/// A call knows the entry that it was made for, and `call_next` goes on from there.
void run_with_own_call(const KernelEntry& entry, BoxedCall& call) {
  const OperatorSlot& slot = OperatorAccess::slot(call.op());
  const std::span<Value> results(call.results().data(), slot.result_count);
  BoxedRunner::run(slot, entry, KeyAccess::bits(call.keys()), call.args(), results);
  for (Value& result : results) call.add_result(std::move(result));
}

/// For an option that takes more than a jump.
void run_option(void* state, BoxedCall& call) {
  const auto& option = *static_cast<const KernelSwitch::Option*>(state);
  const KernelRecord& kernel = *option.kernel;
  if (!kernel.accepts(call.op(), call.args())) {
    if (option.owner->is_traced) trace_kernel(kernel, call, " declines");
    run_usual(*option.owner, call);
  } else if (option.needs_own_call) {
    run_with_own_call(*option.target.entry, call);
  } else {
    option.target.entry->boxed(option.target.entry->state, call);
  }
}

[[gnu::noinline]] void run_chosen_slow_path(const KernelSwitch& self, BoxedCall& call) {
  const KernelSwitch::Shortcut& chosen = self.shortcuts[self.choices->winner(call.args())];
  chosen.boxed(chosen.state, call);
}

/// Every way out is a jump, so it saves no registers.
[[gnu::always_inline]] inline void run_chosen(const KernelSwitch& self, BoxedCall& call) {
  // A switch at an autograd key also sees the calls that are bound for a higher layout.
  if (OPYARD_UNLIKELY((KeyAccess::bits(call.keys()) & layout_bits) >= 2 * self.layout)) {
    run_usual(self, call);
    return;
  }
  const std::size_t winner = self.choices->known_winner(call.args());
  const KernelSwitch::Shortcut* const shortcuts = self.shortcuts.data();
  // When the winner keeps changing, a branch is predicted better than a jump with several targets.
  if (winner == 0) {
    shortcuts[0].boxed(shortcuts[0].state, call);
  } else if (winner == 1) {
    shortcuts[1].boxed(shortcuts[1].state, call);
  } else if (winner <= ChoiceTable::max_kernels) {
    shortcuts[winner].boxed(shortcuts[winner].state, call);
  } else {
    run_chosen_slow_path(self, call);
  }
}

[[gnu::noinline]] void run_under_picks(const KernelSwitch& self, BoxedCall& call) {
  if (const auto* picked = find_picked(*self.op, std::span(self.options), &KernelSwitch::Option::serial)) {
    picked->shortcut.boxed(picked->shortcut.state, call);
  } else {
    run_chosen(self, call);
  }
}

}  // namespace

void KernelSwitch::link(std::span<const KernelEntry* const> entries) {
  usual.entry = entries[usual.index];
  const Shortcut as_usual{usual.entry->boxed, usual.entry->state};
  for (Option& option : options) {
    const KernelEntry& entry = *(option.target.entry = entries[option.target.index]);
    option.owner = this;
    if (option.target.index == 0) {
      option.shortcut = as_usual;
    } else if (option.kernel->test != nullptr || option.needs_own_call) {
      option.shortcut = {&run_option, &option};
    } else {
      option.shortcut = {entry.boxed, entry.state};
    }
  }
  for (const KernelRecord* winner : winners) {
    const auto option = std::ranges::find(options, winner, &Option::kernel);
    shortcuts.push_back(option != options.end() ? option->shortcut : as_usual);
  }
  shortcuts.push_back(as_usual);
}

void KernelSwitch::run(void* state, BoxedCall& call) {
  const auto& self = *static_cast<const KernelSwitch*>(state);
  if (OPYARD_UNLIKELY(innermost_pick != nullptr)) {
    run_under_picks(self, call);
  } else {
    run_chosen(self, call);
  }
}

}  // namespace opyard::detail
