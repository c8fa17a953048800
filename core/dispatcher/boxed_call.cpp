// The path of a boxed call.

#include <opyard/dispatcher/boxed_call.h>

#include <iterator>

#include "core/base/fail.h"
#include "core/dispatcher/boxed_runner.h"
#include "core/keys/key_bits.h"
#include "core/value/bind.h"
#include "core/value/type_check.h"

namespace opyard {
namespace detail {
namespace {

bool has_plain_tag(const ValueView& value, std::uint32_t tags) {
  return value.raw().tag < 32 && ((tags >> value.raw().tag) & 1U) != 0;
}

/// Checks the arguments, and returns the keys of their tensors.
[[gnu::always_inline]] inline std::uint64_t check_arguments(const Slot& slot,
                                                            std::span<const ValueView> args) {
  std::uint64_t keys = 0;
  if (args.size() == slot.argument_count) [[likely]] {
    const std::uint32_t* tags = slot.tags.data();
    std::size_t i = 0;
    for (; i < args.size() && has_plain_tag(args[i], tags[i]); ++i) {
      if (args[i].tag() == Tag::Tensor)
        keys |= static_cast<const TensorImpl*>(args[i].raw().as.pointer)->keys;
    }
    if (i == args.size()) [[likely]]
      return keys;
  }
  check_arguments_slowly(slot, args);
  for (const ValueView& value : args) keys |= keys_of(value);
  return keys;
}

[[noreturn, gnu::cold]] void throw_wrong_result_count(const Slot& slot, std::size_t given) {
  fail<ArgumentError>("{} has {} results, but the call has room for {}", slot.schema.name, slot.result_count,
                      given);
}

/// "aten::add.Tensor: the kernel for CPU"
std::string kernel_of(const BoxedCall& call) {
  const auto key = highest_key(KeyAccess::bits(call.keys()));
  return fmt::format("{}: the kernel for {}", call.op().name(), key ? key->name() : "no key");
}

/// Runs `action` with empty results. What they held stays alive meanwhile, as arguments may borrow it.
template <class Action>
[[gnu::always_inline]] inline void with_empty(std::span<Value> results, const Action& action) {
  for (const Value& result : results) {
    if (result.tag() < Tag::Tensor) [[likely]]
      continue;
    [&]() __attribute__((noinline)) {
      const absl::InlinedVector<Value, 4> earlier(std::move_iterator(results.begin()),
                                                  std::move_iterator(results.end()));
      action();
    }();
    return;
  }
  action();
}

/// A kernel that was written before trailing arguments were added passes those on as they came.
absl::InlinedVector<ValueView, 8> completed(std::span<const ValueView> args, const BoxedCall& call) {
  absl::InlinedVector<ValueView, 8> all(args.begin(), args.end());
  const auto& declared = call.op().schema().arguments;
  while (all.size() < declared.size() && declared[all.size()].default_value)
    all.push_back(call.args()[all.size()]);
  return all;
}

}  // namespace

void check_arguments_slowly(const Slot& slot, std::span<const ValueView> args) {
  if (args.size() < slot.argument_count) {
    fail<ArgumentError>(
        "{}: argument '{}' is missing. A boxed call passes all {} arguments, and this one has {}.",
        slot.schema.name, slot.argument(args.size()).name, slot.argument_count, args.size());
  }
  if (args.size() > slot.argument_count && !slot.schema.variadic_arguments) {
    fail<ArgumentError>("{} takes {} arguments, got {}", slot.schema.name, slot.argument_count, args.size());
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Argument& argument = slot.argument(i);
    if (fits(args[i], argument.type)) continue;
    fail<ArgumentError>("{}: argument '{}' expects {}, got {}", slot.schema.name, argument.name,
                        argument.type.spelling(), describe(args[i]));
  }
}

void BoxedRunner::check_results_slowly(const BoxedCall& call) {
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

[[gnu::always_inline]] inline void BoxedRunner::run(const Slot& slot, const KernelEntry& kernel,
                                                    std::uint64_t keys, std::span<const ValueView> args,
                                                    std::span<Value> results) {
  BoxedCall call(slot, kernel, keys, args, results);
  try {
    kernel.boxed(kernel.state, call);
  } catch (...) {
    rethrow_from_kernel();
  }
  const std::uint32_t* tags = slot.result_tags().data();
  bool plain = call.added_ == results.size();
  for (std::size_t i = 0; i < results.size(); ++i) plain &= has_plain_tag(results[i], tags[i]);
  if (!plain) [[unlikely]]
    check_results_slowly(call);
}

[[gnu::always_inline]] inline void BoxedRunner::dispatch(const Slot& slot, std::uint64_t keys,
                                                         std::span<const ValueView> args,
                                                         std::span<Value> results) {
  const CallScope scope(slot, keys);
  const KernelEntry& kernel = slot.table.load(std::memory_order_acquire)->find(keys);  // As in call.h.
  if (slot.writes) [[unlikely]]
    bump_versions(slot, args);
  run(slot, kernel, keys, args, results);
}

template <class Action>
[[gnu::always_inline]] inline void BoxedRunner::delegate(BoxedCall& call, const Action& action) {
  call.added_ = 0;
  with_empty(call.results_, action);
  call.added_ = call.results_.size();
}

void BoxedRunner::run_next(BoxedCall& call, std::span<const ValueView> args) {
  const Slot& slot = slot_of(*call.slot_);
  delegate(call, [&] {
    const CallScope scope(slot, call.keys_);  // Counts the depth of a long stack of kernels.
    if (slot.writes) bump_versions(slot, args);
    run(slot, *call.kernel_->next, call.keys_, args, call.results_);
  });
}

void run_boxed_kernel(const OperatorSlot& slot, const KernelEntry& kernel, std::uint64_t keys, Arguments args,
                      Value* results) {
  // C++ types guarantee the rest, but a null handle boxes as None, which a boxed kernel does not expect.
  const auto* tags = slot_of(slot).tags.data();
  for (const ValueView& value : args) {
    if (value.is_none() && !has_plain_tag(value, *tags)) [[unlikely]]
      check_arguments_slowly(slot_of(slot), args);
    ++tags;
  }
  BoxedRunner::run(slot_of(slot), kernel, keys, args, {results, slot_of(slot).result_count});
}

Tensor returned_argument(const OperatorSlot& slot, std::size_t result, Arguments args) {
  if (slot.returned[result] >= 0) return std::data(args)[slot.returned[result]].tensor();
  fail<DispatchError>(
      "{}: the kernel returned an undefined tensor as result {}. Declare it as Tensor? to allow that.",
      slot_of(slot).schema.name, result);
}

Value take_results(BoxedCall& call, bool as_tuple) {
  const std::span<Value> results = call.results();
  BoxedRunner::forget_results(call);
  return as_one_value(results, as_tuple);
}

}  // namespace detail

using detail::BoxedRunner;
using detail::check_arguments;
using detail::KeyAccess;
using detail::Slot;
using detail::slot_of;

void Operator::call_boxed(std::span<const ValueView> args, std::span<Value> results) const {
  const Slot& slot = slot_of(*slot_);
  std::uint64_t keys = check_arguments(slot, args);
  if (results.size() != slot.result_count) [[unlikely]]
    detail::throw_wrong_result_count(slot, results.size());
  if (keys == 0) [[unlikely]]
    keys = detail::device_keys(args);
  if (!detail::is_regular(keys)) [[unlikely]]
    keys = settle_keys(slot, args);
  keys = detail::this_thread.apply(keys);
  detail::with_empty(
      results, [&]() __attribute__((always_inline)) { BoxedRunner::dispatch(slot, keys, args, results); });
}

void Operator::redispatch_boxed(KeySet keys, std::span<const ValueView> args,
                                std::span<Value> results) const {
  const Slot& slot = slot_of(*slot_);
  check_arguments(slot, args);
  if (results.size() != slot.result_count) detail::throw_wrong_result_count(slot, results.size());
  detail::with_empty(results, [&] { BoxedRunner::dispatch(slot, KeyAccess::bits(keys), args, results); });
}

void BoxedCall::redispatch() {
  BoxedRunner::delegate(*this, [&]() __attribute__((always_inline)) {
    BoxedRunner::dispatch(slot_of(*slot_), KeyAccess::bits(keys().below()), args_, results_);
  });
}

void BoxedCall::redispatch(KeySet keys, std::span<const ValueView> args) {
  BoxedRunner::delegate(*this,
                        [&] { op().redispatch_boxed(keys, detail::completed(args, *this), results_); });
}

void BoxedCall::call_next() { BoxedRunner::run_next(*this, args_); }

void BoxedCall::call_next(std::span<const ValueView> args) {
  const auto all = detail::completed(args, *this);
  check_arguments(slot_of(*slot_), all);
  BoxedRunner::run_next(*this, all);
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
