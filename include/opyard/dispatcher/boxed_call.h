#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <opyard/dispatcher/operator.h>

namespace opyard {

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

  Operator op() const noexcept { return detail::OperatorAccess::handle(*slot_); }
  /// The highest of them is the one at which this kernel was chosen.
  KeySet keys() const noexcept { return detail::KeyAccess::set(keys_); }

  std::span<const ValueView> args() const noexcept { return args_; }
  /// Throws DispatchError past the last one.
  const ValueView& arg(std::size_t index) const {
    if (index >= args_.size()) [[unlikely]]
      throw_no_such_argument(index);
    return args_[index];
  }

  /// Throws DispatchError when the schema has no more results.
  void add_result(Value result) {
    if (added_ == results_.size()) [[unlikely]]
      throw_too_many_results();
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

  [[noreturn]] void throw_no_such_argument(std::size_t index) const;
  [[noreturn]] void throw_too_many_results() const;

  const detail::OperatorSlot* slot_;
  const detail::KernelEntry* kernel_;
  std::uint64_t keys_;
  std::span<const ValueView> args_;
  std::span<Value> results_;
  std::size_t added_ = 0;
};

}  // namespace opyard
