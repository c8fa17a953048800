#pragma once

// How a typed kernel calls the one beneath it.

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include <opyard/dispatcher/call.h>

namespace opyard {

namespace detail {

template <class F, class Context, class R, class... Args>
struct Adapter;

/// Where a kernel passes its call on to.
struct NextCall {
  const OperatorSlot* slot;
  const KernelEntry* kernel;
  std::uint64_t keys;
  std::span<const ValueView> args;  ///< Those that the kernel takes, as they came.
};

/// Checks the arguments and runs the kernel, boxed. It gives a tuple of the results, or the only one, or
/// None.
OPYARD_API Value call_next(const NextCall& call, std::span<const ValueView> args, bool as_tuple);

}  // namespace detail

/// The first parameter of a typed kernel that wraps the next one down: `next(args...)` runs the kernel that
/// would run if this one were not registered. `R` is what it returns, by value.
template <class R>
class Next {
  static_assert(detail::Results<R>::own_their_contents,
                "Next's results own their contents: use Tensor, std::string, std::vector or Value, not a "
                "reference or a view.");

 public:
  /// Takes every argument of the schema, and throws ArgumentError for one of the wrong type.
  template <class... Args>
  [[gnu::always_inline]] R operator()(const Args&... args) const {
    if constexpr (detail::wire_code_of<R, Args...>() != 0) {
      return call<Args...>(detail::to_wire(args)...);
    } else {
      return call_boxed({ValueView(detail::Boxer<Args>::box(args))...});
    }
  }

  KeySet keys() const noexcept { return detail::KeyAccess::set(call_.keys); }

 private:
  template <class F, class Context, class Result, class... Args>
  friend struct detail::Adapter;
  explicit Next(const detail::NextCall& call) noexcept : call_(call) {}

  /// Nothing has checked these C++ types against the schema, so each call does.
  template <class... Args>
  [[gnu::always_inline]] R call(detail::Wire<Args>... args) const {
    const detail::OperatorSlot& slot = *call_.slot;
    const detail::KernelEntry& kernel = *call_.kernel;
    [[maybe_unused]] std::size_t i = 0;
    constexpr std::uint64_t code = detail::wire_code_of<R, Args...>();
    detail::CallScope::Entered entered{};  // It counts the depth of a long stack of kernels.
    if (OPYARD_UNLIKELY(slot.wire_code != code || kernel.unboxed == nullptr) ||
        (false || ... || OPYARD_DETAIL_RARELY(!fits(args, slot, i++))) ||
        !detail::CallScope::try_enter(slot, entered)) {
      return call_boxed({ValueView(args)...});
    }
    const detail::CallScope scope(entered);
    [[maybe_unused]] auto result = detail::WireCallOf<R, Args...>::run_unboxed(args..., kernel, call_.keys);
    if constexpr (std::same_as<R, Tensor>) {
      if (OPYARD_UNLIKELY(!result.defined())) detail::check_result(slot, 0, {});
    }
    if constexpr (!std::is_void_v<R>) return result;
  }

  /// For an argument whose wire type is right.
  template <class Wire>
  static bool fits([[maybe_unused]] const Wire& arg, [[maybe_unused]] const detail::OperatorSlot& slot,
                   [[maybe_unused]] std::size_t index) noexcept {
    if constexpr (std::same_as<Wire, Tensor>) {
      return arg.defined();
    } else if constexpr (std::same_as<Wire, ValueView>) {
      return detail::BoxedRunner::plainly_fits(arg, slot.tags[index]);
    } else {
      return true;
    }
  }

  [[gnu::always_inline]] R call_boxed(detail::Arguments args) const {
    const detail::NextCall copy = call_;  // So that only this path needs it in memory.
    const Value results = detail::call_next(copy, args, detail::Results<R>::is_tuple);
    if constexpr (!std::is_void_v<R>) return results.to<R>();
  }

  detail::NextCall call_;
};

}  // namespace opyard
