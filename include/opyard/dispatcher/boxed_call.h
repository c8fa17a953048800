#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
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

  void redispatch_slow_path();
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

/// Likewise, when one is known to be wrong.
[[noreturn, gnu::cold]] OPYARD_API void throw_wrong_argument(const OperatorSlot& slot,
                                                             std::span<const ValueView> args);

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

  /// Gathers the keys of the arguments. Returns false if anything about the call takes a closer look.
  [[gnu::always_inline]] static bool try_gather_keys(const OperatorSlot& slot,
                                                     std::span<const ValueView> args,
                                                     std::span<const Value> results,
                                                     std::uint64_t& keys) noexcept {
    // Both counts in one comparison.
    if (OPYARD_DETAIL_RARELY((args.size() | results.size()) > UINT16_MAX ||
                             ((slot.argument_count | (std::uint32_t{slot.result_count} << 16U)) !=
                              (args.size() | (results.size() << 16U)))))
      return false;
    if (OPYARD_DETAIL_RARELY(!own_nothing(results))) return false;
    const std::uint32_t* const tags = slot.tags;
#ifndef __CUDACC__
#pragma GCC unroll 4
#endif
    for (std::size_t i = 0; i < args.size(); ++i) {
      if (OPYARD_UNLIKELY(raw(args[i]).tag != OPYARD_TENSOR)) {
        if (OPYARD_DETAIL_RARELY(!plainly_fits(args[i], tags[i]))) return false;
      } else {
        if (OPYARD_DETAIL_RARELY((tags[i] & (1U << OPYARD_TENSOR)) == 0)) return false;
        keys |= static_cast<const TensorImpl*>(raw(args[i]).as.pointer)->keys;
      }
    }
    if (OPYARD_UNLIKELY(keys == 0)) keys = device_keys(args);
    return true;
  }

  [[gnu::always_inline]] static void call(const OperatorSlot& slot, std::span<const ValueView> args,
                                          std::span<Value> results) {
    std::uint64_t own = 0;
    if (!try_gather_keys(slot, args, results, own) ||
        !try_dispatch<true>(slot, this_thread.apply(own), args, results))
      call_slow_path(slot, nullptr, args, results);
  }

  /// The arguments fit, and the results own nothing. With `checks_keys`, those have just been gathered from
  /// the arguments. Returns false, having done nothing, if the call takes the slow path.
  template <bool checks_keys>
  [[gnu::always_inline]] static bool try_dispatch(const OperatorSlot& slot, std::uint64_t keys,
                                                  std::span<const ValueView> args, std::span<Value> results) {
    CallScope::Entered entered{};
    if (!CallScope::try_enter(slot, entered)) return false;
    const KernelEntry* kernel = &entered.table->fast_kernel;
    if (OPYARD_UNLIKELY(keys != entered.table->fast_keys)) {
      if (keys != dense_keys(0)) {
        if (checks_keys && OPYARD_UNLIKELY(!is_regular(keys))) {
          const CallScope ended(entered);  // The slow path may throw before it makes another.
          return false;
        }
        kernel = &entered.table->find(keys);
      }
      if (OPYARD_UNLIKELY(slot.writes)) {
        const CallScope scope(entered);
        BoxedCall call(slot, *kernel, keys, args, results);
        bump_and_run(call);
        return true;
      }
    }
    const CallScope scope(entered);
    run(slot, *kernel, keys, args, results);
    return true;
  }

  /// The results own nothing.
  [[gnu::always_inline]] static void run(const OperatorSlot& slot, const KernelEntry& kernel,
                                         std::uint64_t keys, std::span<const ValueView> args,
                                         std::span<Value> results) {
    BoxedCall call(slot, kernel, keys, args, results);
    try {
      kernel.boxed(kernel.state, call);
    } catch (...) {
      rethrow_detached();
    }
    if (OPYARD_UNLIKELY(results.size() != 1)) {
      if (!results_plainly_fit(call)) check_results(call);
    } else if (OPYARD_DETAIL_RARELY(call.added_ != 1) ||
               OPYARD_DETAIL_RARELY(((slot.first_result_tags >> (raw(results[0]).tag & 31U)) & 1U) == 0)) {
      check_results(call);
    }
  }

  static bool results_plainly_fit(const BoxedCall& call) noexcept {
    const std::uint32_t* const tags = call.slot_->tags + call.slot_->argument_count;
    bool plain = call.added_ == call.results_.size();
    for (std::size_t i = 0; i < call.added_; ++i) plain &= plainly_fits(call.results_[i], tags[i]);
    return plain;
  }

  static void bump_and_run(const BoxedCall& call);

  /// Any call at all. With `keys`, it is a redispatch.
  static void call_slow_path(const OperatorSlot& slot, const KeySet* keys, std::span<const ValueView> args,
                             std::span<Value> results);
  static void check_results(const BoxedCall& call);
  static const KernelEntry& next_kernel(const BoxedCall& call) noexcept { return *call.kernel_->next; }
  /// Gives a call that no kernel has begun to another entry.
  static void hand_to(const KernelEntry& kernel, BoxedCall& call) {
    call.kernel_ = &kernel;
    kernel.boxed(kernel.state, call);
  }
  /// For a typed kernel, which sets each result once and in order, and whose signature has been checked.
  static void set_result(BoxedCall& call, std::size_t index, Value&& result) noexcept {
    new (call.results_.data() + index) Value(std::move(result));
    call.added_ = index + 1;
  }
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
