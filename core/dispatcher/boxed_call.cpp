// The parts of a boxed call that are not inline: its closer looks, and passing it on.

#include <iterator>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>
#include <opyard/dispatcher/next.h>
#include <opyard/dispatcher/operator.h>

#include "core/dispatcher/slot.h"
#include "core/value/type_check.h"

namespace opyard {
namespace detail {
namespace {

/// "aten::add.Tensor: the kernel for CPU"
std::string kernel_of(const BoxedCall& call) {
  const auto key = highest_key(KeyAccess::bits(call.keys()));
  return fmt::format("{}: the kernel for {}", call.op().name(), key ? key->name() : "no key");
}

/// Empties `results` for a kernel to write, and keeps what they held alive meanwhile: arguments may borrow
/// it.
absl::InlinedVector<Value, 4> set_aside(std::span<Value> results) {
  if (BoxedRunner::own_nothing(results)) return {};
  return {std::move_iterator(results.begin()), std::move_iterator(results.end())};
}

/// A kernel that was written before trailing arguments were added passes those on as they came.
absl::InlinedVector<ValueView, 8> completed(const Slot& slot, std::span<const ValueView> args,
                                            std::span<const ValueView> as_they_came) {
  absl::InlinedVector<ValueView, 8> all(args.begin(), args.end());
  while (all.size() < slot.argument_count && slot.argument(all.size()).default_value)
    all.push_back(as_they_came[all.size()]);
  return all;
}

/// The arguments fit, and the results own nothing.
[[gnu::noinline]] void dispatch_slow_path(const OperatorSlot& slot, std::uint64_t keys,
                                          std::span<const ValueView> args, std::span<Value> results) {
  const CallScope scope(slot, keys);
  const KernelEntry& kernel = scope.table().find(keys);
  if (slot.writes) bump_versions(slot, keys, args);
  BoxedRunner::run(slot, kernel, keys, args, results);
}

/// Likewise.
void run_beneath(const OperatorSlot& slot, const KernelEntry& kernel, std::uint64_t keys,
                 std::span<const ValueView> args, std::span<Value> results) {
  const CallScope scope(slot, keys);  // Counts the depth of a long stack of kernels.
  if (slot.writes) bump_versions(slot, keys, args);
  BoxedRunner::run(slot, kernel, keys, args, results);
}

}  // namespace

void check_arguments(const OperatorSlot& operator_slot, std::span<const ValueView> args) {
  const Slot& slot = slot_of(operator_slot);
  if (args.size() < slot.argument_count) {
    fail<ArgumentError>(
        "{}: argument '{}' is missing. A boxed call passes all {} arguments, and this one has {}.",
        slot.schema.name, slot.argument(args.size()).name, slot.argument_count, args.size());
  }
  if (args.size() > slot.argument_count && !slot.schema.variadic_arguments) {
    fail<ArgumentError>("{} takes {} arguments, got {}", slot.schema.name, slot.argument_count, args.size());
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (i < slot.argument_count && BoxedRunner::plainly_fits(args[i], slot.tags[i])) continue;
    const Argument& argument = slot.argument(i);
    if (fits(args[i], argument.type)) continue;
    fail<ArgumentError>("{}: argument '{}' expects {}, got {}", slot.schema.name, argument.name,
                        argument.type.spelling(), describe(args[i]));
  }
}

void throw_wrong_argument(const OperatorSlot& slot, std::span<const ValueView> args) {
  check_arguments(slot, args);
  fail<ArgumentError>("{}: an argument is None, which the schema does not allow", slot_of(slot).schema.name);
}

void BoxedRunner::bump_and_run(const BoxedCall& call) {
  bump_versions(*call.slot_, call.keys_, call.args_);
  run(*call.slot_, *call.kernel_, call.keys_, call.args_, call.results_);
}

void BoxedRunner::check_results(const BoxedCall& call) {
  const Slot& slot = slot_of(*call.slot_);
  if (call.added_ != slot.result_count) {
    fail<DispatchError>("{} returned {} values, but the schema has {}", kernel_of(call), call.added_,
                        slot.result_count);
  }
  for (std::size_t i = 0; i < call.added_; ++i) {
    Value& result = call.results_[i];
    if (result.is_none() && slot.returned[i] >= 0) result = call.args_[slot.returned[i]];
    const Argument& declared = slot.result(i);
    if (fits(result, declared.type)) continue;
    fail<DispatchError>("{} returned {} as result {}, but the schema says {}", kernel_of(call),
                        describe(result),
                        declared.name.empty() ? std::to_string(i) : fmt::format("'{}'", declared.name),
                        declared.type.spelling());
  }
}

void BoxedRunner::call_slow_path(const OperatorSlot& slot, const KeySet* keys,
                                 std::span<const ValueView> args, std::span<Value> results) {
  check_arguments(slot, args);
  if (results.size() != slot.result_count) {
    fail<ArgumentError>("{} has {} results, but the call has room for {}", slot_of(slot).schema.name,
                        slot.result_count, results.size());
  }
  const std::uint64_t chosen = keys != nullptr ? KeyAccess::bits(*keys) : checked_keys(slot, args);
  [[maybe_unused]] const auto earlier = set_aside(results);
  dispatch_slow_path(slot, chosen, args, results);
}

void check_result(const OperatorSlot& slot, std::size_t index, const ValueView& result) {
  if (fits(result, slot_of(slot).result(index).type)) return;
  fail<DispatchError>(
      "{}: the kernel returned an undefined tensor in result {}. Declare it as Tensor? to allow that.",
      slot_of(slot).schema.name, index);
}

Tensor returned_argument(const OperatorSlot& slot, std::size_t result, Arguments args) {
  if (slot.returned[result] < 0) check_result(slot, result, {});
  return std::data(args)[slot.returned[result]].tensor();
}

void throw_reassigned() {
  fail<DispatchError>(
      "a kernel assigned another tensor to a Tensor& argument, which its caller would never see. Write to "
      "the argument instead, with resize_tensor and copy_into.");
}

Value take_results(BoxedCall& call, bool as_tuple) {
  const std::span<Value> results = call.results();
  BoxedRunner::forget_results(call);
  return as_one_value(results, as_tuple);
}

Value call_next(const NextCall& call, std::span<const ValueView> args, bool as_tuple) {
  const Slot& slot = slot_of(*call.slot);
  absl::InlinedVector<Value, 2> defaults;
  absl::InlinedVector<ValueView, 8> all;
  if (args.size() < slot.argument_count) {
    // The call has reached the kernel, so the arguments that it does not know have their defaults.
    all.assign(call.args.begin(), call.args.end());
    while (all.size() < slot.argument_count)
      all.push_back(defaults.emplace_back(default_value(slot.argument(all.size()))));
    all = completed(slot, args, all);
    args = all;
  }
  check_arguments(slot, args);
  absl::InlinedVector<Value, 4> results(slot.result_count);
  run_beneath(slot, *call.kernel, call.keys, args, results);
  return as_one_value(results, as_tuple);
}

}  // namespace detail

using detail::BoxedRunner;

void Operator::redispatch_boxed(KeySet keys, std::span<const ValueView> args,
                                std::span<Value> results) const {
  BoxedRunner::call_slow_path(*slot_, &keys, args, results);
}

void BoxedCall::redispatch() {
  added_ = 0;
  const std::uint64_t below = detail::KeyAccess::bits(keys().below());
  // Word by word: a wider load of what the caller has just stored in parts would stall.
  const ValueView* args = args_.data();
  Value* results = results_.data();
  asm("" : "+r"(args), "+r"(results));
  // Most operators have one result, and then the loops over results fold away.
  if (OPYARD_UNLIKELY(results_.size() != 1) ||
      OPYARD_DETAIL_RARELY(!BoxedRunner::own_nothing({results, 1})) ||
      !BoxedRunner::try_dispatch<false>(*slot_, below, {args, args_.size()}, {results, 1})) {
    redispatch_slow_path();
  }
  added_ = results_.size();
}

[[gnu::noinline]] void BoxedCall::redispatch_slow_path() {
  for (Value& result : results_) result = {};
  detail::dispatch_slow_path(*slot_, detail::KeyAccess::bits(keys().below()), args_, results_);
}

void BoxedCall::redispatch(KeySet keys, std::span<const ValueView> args) {
  added_ = 0;
  op().redispatch_boxed(keys, detail::completed(detail::slot_of(*slot_), args, args_), results_);
  added_ = results_.size();
}

void BoxedCall::call_next() { run_next(args_); }

void BoxedCall::call_next(std::span<const ValueView> args) {
  const auto all = detail::completed(detail::slot_of(*slot_), args, args_);
  check_arguments(*slot_, all);
  run_next(all);
}

void BoxedCall::run_next(std::span<const ValueView> args) {
  added_ = 0;
  [[maybe_unused]] const auto earlier = detail::set_aside(results_);
  detail::run_beneath(*slot_, *kernel_->next, keys_, args, results_);
  added_ = results_.size();
}

void BoxedCall::throw_no_such_argument(std::size_t index) const {
  detail::fail<DispatchError>("{} asked for argument {}, but there are only {}", detail::kernel_of(*this),
                              index, args_.size());
}

void BoxedCall::throw_too_many_results() const {
  detail::fail<DispatchError>("{} returned more values than the schema's {}", detail::kernel_of(*this),
                              results_.size());
}

}  // namespace opyard
