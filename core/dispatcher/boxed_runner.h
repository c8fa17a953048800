#pragma once

#include <cstdint>
#include <span>

#include <opyard/dispatcher/boxed_call.h>

#include "core/dispatcher/slot.h"

namespace opyard::detail {

/// Throws ArgumentError unless there is one value of the right type for each argument.
[[gnu::cold]] void check_arguments_slowly(const Slot& slot, std::span<const ValueView> args);
[[gnu::cold]] std::uint64_t settle_keys(const Slot& slot, std::span<const ValueView> args);
void bump_versions(const Slot& slot, std::span<const ValueView> args) noexcept;

/// Runs kernels through their boxed entry points. The arguments have been checked.
struct BoxedRunner {
  static void run(const Slot& slot, const KernelEntry& kernel, std::uint64_t keys,
                  std::span<const ValueView> args, std::span<Value> results);
  static void dispatch(const Slot& slot, std::uint64_t keys, std::span<const ValueView> args,
                       std::span<Value> results);
  static void run_next(BoxedCall& call, std::span<const ValueView> args);
  /// Hands `call` to `action(results)`, which fills them all.
  template <class Action>
  static void delegate(BoxedCall& call, const Action& action);
  static void forget_results(BoxedCall& call) noexcept { call.added_ = 0; }
  /// Adds a result that owns nothing, unless `BoxedCall::add_result` would have to throw or to free
  /// something.
  static bool try_add_plain_result(BoxedCall& call, opyard_value result) noexcept {
    if (call.added_ == call.results_.size() || call.results_[call.added_].tag() >= Tag::Tensor) return false;
    static_cast<ValueView&>(call.results_[call.added_++]) = ValueView(result);
    return true;
  }

 private:
  [[gnu::cold]] static void check_results_slowly(const BoxedCall& call);
};

}  // namespace opyard::detail
