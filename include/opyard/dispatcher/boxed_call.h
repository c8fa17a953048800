#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <opyard/base/error.h>
#include <opyard/dispatcher/call_keys.h>
#include <opyard/dispatcher/thread_state.h>

namespace opyard {

class Operator;

namespace detail {
struct BoxedRunner;
/// Empties the call's results into one value: a tuple of them, or the only one, or None.
OPYARD_API Value take_results(BoxedCall& call, bool as_tuple);
}  // namespace detail

/// What a boxed kernel receives. The arguments have been checked against the schema. The kernel adds the
/// results, or has another kernel add them, and they are checked when it returns.
class OPYARD_API BoxedCall {
 public:
  BoxedCall(const BoxedCall&) = delete;
  BoxedCall& operator=(const BoxedCall&) = delete;

  inline Operator op() const noexcept;
  /// The highest of them is the one at which this kernel was chosen.
  KeySet keys() const noexcept { return detail::KeyAccess::set(keys_); }

  std::span<const ValueView> args() const noexcept { return args_; }
  /// Throws DispatchError past the last one.
  const ValueView& arg(std::size_t index) const {
    if (OPYARD_UNLIKELY(index >= args_.size())) throw_no_such_argument(index);
    return args_[index];
  }

  /// Throws DispatchError when the schema has no more results.
  void add_result(Value result) {
    if (OPYARD_UNLIKELY(added_ == results_.size())) throw_too_many_results();
    results_[added_++] = std::move(result);
  }
  /// Those added so far. The kernel may replace them.
  std::span<Value> results() noexcept { return results_.first(added_); }

  // Each of these sets the results from another kernel's. Arguments that are given are checked.

  /// Passes the call on to the keys below this one.
  void redispatch();
  void redispatch(KeySet keys, std::span<const ValueView> args);
  /// Passes the call on to the kernel that would run if this one were not registered.
  void call_next();
  void call_next(std::span<const ValueView> args);

 private:
  friend struct detail::BoxedRunner;
  BoxedCall(const detail::OperatorSlot& slot, const detail::KernelEntry& kernel, std::uint64_t keys,
            std::span<const ValueView> args, std::span<Value> results) noexcept
      : slot_(&slot), kernel_(&kernel), keys_(keys), args_(args), results_(results) {}

  void run_next(std::span<const ValueView> args);
  [[noreturn]] void throw_no_such_argument(std::size_t index) const;
  [[noreturn]] void throw_too_many_results() const;

  const detail::OperatorSlot* slot_;
  const detail::KernelEntry* kernel_;
  std::uint64_t keys_;
  std::span<const ValueView> args_;
  std::span<Value> results_;
  std::size_t added_ = 0;
};

namespace detail {

/// Throws ArgumentError unless there is one value of the right type for each argument.
OPYARD_API void check_arguments(const OperatorSlot& slot, std::span<const ValueView> args);

/// The path of a boxed call. It is inline because a caller usually knows its counts and tags, and then the
/// loops here fold into a few tests.
struct OPYARD_API BoxedRunner {
  /// Most values need no more checking than this. The others are not wrong, but take a closer look.
  static bool plainly_fits(const ValueView& value, std::uint32_t tags) noexcept {
    return !OPYARD_UNLIKELY(raw(value).tag >= 32) && ((tags >> raw(value).tag) & 1U) != 0;
  }

  /// Whether a kernel can write the results without freeing something that an argument may borrow.
  static bool own_nothing(std::span<const Value> results) noexcept {
    bool owns = false;
    for (const Value& result : results) owns |= !result.is_in(tag_sets::immediate);
    return !owns;
  }

  /// The keys of the arguments, or `irregular` if anything about the call takes a closer look.
  [[gnu::always_inline]] static std::uint64_t fast_path_keys(const OperatorSlot& slot,
                                                             std::span<const ValueView> args,
                                                             std::span<const Value> results) noexcept {
    if (OPYARD_UNLIKELY(args.size() != slot.argument_count || results.size() != slot.result_count))
      return irregular;
    if (OPYARD_UNLIKELY(!own_nothing(results))) return irregular;
    std::uint64_t keys = 0;
    const std::uint32_t* const tags = slot.tags;
#ifndef __CUDACC__
#pragma GCC unroll 4
#endif
    for (std::size_t i = 0; i < args.size(); ++i) {
      if (OPYARD_UNLIKELY(!plainly_fits(args[i], tags[i]))) return irregular;
      if (OPYARD_UNLIKELY(args[i].tag() != Tag::Tensor)) continue;
      keys |= static_cast<const TensorImpl*>(raw(args[i]).as.pointer)->keys;
    }
    return OPYARD_UNLIKELY(keys == 0) ? device_keys(args) : keys;
  }

  [[gnu::always_inline]] static void call(const OperatorSlot& slot, std::span<const ValueView> args,
                                          std::span<Value> results) {
    const std::uint64_t own = fast_path_keys(slot, args, results);
    if (OPYARD_UNLIKELY(!is_regular(own))) {
      call_slow_path(slot, nullptr, args, results);
    } else {
      dispatch(slot, this_thread.apply(own), args, results);
    }
  }

  /// The arguments have been checked, and the results own nothing.
  [[gnu::always_inline]] static void dispatch(const OperatorSlot& slot, std::uint64_t keys,
                                              std::span<const ValueView> args, std::span<Value> results) {
    const CallScope scope(slot, keys);
    const Table& table = scope.table();
    const KernelEntry* kernel = &table.fast_kernel;
    if (OPYARD_UNLIKELY(keys != table.fast_keys)) {
      if (keys != dense_keys(0)) kernel = &table.find(keys);
      if (OPYARD_UNLIKELY(slot.writes)) bump_versions(slot, keys, args);
    }
    run(slot, *kernel, keys, args, results);
  }

  [[gnu::always_inline]] static void run(const OperatorSlot& slot, const KernelEntry& kernel,
                                         std::uint64_t keys, std::span<const ValueView> args,
                                         std::span<Value> results) {
    BoxedCall call(slot, kernel, keys, args, results);
    try {
      kernel.boxed(kernel.state, call);
    } catch (...) {
      rethrow_detached();
    }
    const std::uint32_t* const tags = slot.tags + slot.argument_count;
    bool plain = call.added_ == results.size();
    if (OPYARD_UNLIKELY(results.size() != 1)) {
      for (std::size_t i = 0; i < results.size(); ++i) plain &= plainly_fits(results[i], tags[i]);
    } else {
      plain = plain && plainly_fits(results[0], tags[0]);
    }
    if (OPYARD_UNLIKELY(!plain)) check_results(call);
  }

  /// Any call at all. With `keys`, it is a redispatch.
  static void call_slow_path(const OperatorSlot& slot, const KeySet* keys, std::span<const ValueView> args,
                             std::span<Value> results);
  static void check_results(const BoxedCall& call);
  static void forget_results(BoxedCall& call) noexcept { call.added_ = 0; }
  /// Adds a result that owns nothing, unless `add_result` would have to throw or to free something.
  static bool try_add_plain_result(BoxedCall& call, opyard_value result) noexcept {
    if (call.added_ == call.results_.size() || !call.results_[call.added_].is_in(tag_sets::immediate))
      return false;
    static_cast<ValueView&>(call.results_[call.added_++]) = view_of(result);
    return true;
  }
};

}  // namespace detail

}  // namespace opyard
