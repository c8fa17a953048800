#pragma once

// The whole path of an unboxed call, from `typed(x, y)` to the kernel. It takes no lock, allocates nothing
// and does no atomic read-modify-write.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <tuple>
#include <utility>

#include <opyard/dispatcher/boxed_call.h>
#include <opyard/dispatcher/call_keys.h>
#include <opyard/dispatcher/table.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/dispatcher/wire.h>

namespace opyard {

namespace detail {

/// For a Tensor result that came back undefined: the written argument that it stands for, else it throws.
[[gnu::cold]] OPYARD_API Tensor returned_argument(const OperatorSlot& slot, std::size_t result,
                                                  Arguments args);
/// Throws if a container holds an undefined tensor where the schema allows none, as a boxed call would.
OPYARD_API void check_result(const OperatorSlot& slot, std::size_t index, const ValueView& result);

template <class Wire>
bool is_wrong_none([[maybe_unused]] const Wire& arg, [[maybe_unused]] const OperatorSlot& slot,
                   [[maybe_unused]] std::size_t index) noexcept {
  if constexpr (std::same_as<Wire, Tensor>) return !arg.defined();
  if constexpr (std::same_as<Wire, ValueView>)
    return arg.is_none() && (slot.tags[index] & (1U << OPYARD_NONE)) == 0;
  return false;
}

/// A call in its wire types, which many C++ signatures share. The arguments come first in each function, so
/// that they stay in the registers in which they arrived.
template <class Result, class... Wires>
struct WireCall {
  /// Runs the kernel for `keys`. With `checks_keys`, those have just been gathered from the arguments.
  template <bool checks_keys>
  [[gnu::always_inline]] static Result run(Wires... args, const OperatorSlot& slot, std::uint64_t keys) {
    CallScope::Entered entered{};
    if (!CallScope::try_enter(slot, entered)) return run_slow_path(args..., slot, keys, checks_keys);
    const Table& table = *entered.table;
    KernelEntry kernel;
    if (!OPYARD_UNLIKELY(keys != table.fast_keys)) {
      kernel = table.fast_kernel;
    } else if (keys == table.layer_keys) {
      kernel = {table.layer_unboxed, table.layer_state};
    } else {
      if (checks_keys && OPYARD_UNLIKELY((keys & Table::other_backend_bits) != 0) && !is_regular(keys)) {
        CallScope::abandon(entered);
        return run_slow_path(args..., slot, keys, checks_keys);
      }
      const KernelEntry& found = table.find(keys);
      if (OPYARD_UNLIKELY(found.unboxed == nullptr || slot.writes)) {
        const CallScope scope(entered);
        return run_boxed(args..., slot, found, keys);
      }
      kernel = found;
    }
    const CallScope scope(entered);
    return run_unboxed(args..., kernel, keys);
  }

  [[gnu::always_inline]] static Result run_unboxed(Wires... args, const KernelEntry& kernel,
                                                   std::uint64_t keys) {
    try {
      const auto function = reinterpret_cast<Result (*)(Wires..., void*, KeySet)>(kernel.unboxed);
      return function(args..., kernel.state, KeyAccess::set(keys));
    } catch (...) {
      rethrow_detached();
    }
  }

  /// For a kernel that is boxed, or an operator that writes.
  [[gnu::noinline]] static Result run_boxed(Wires... args, const OperatorSlot& slot,
                                            const KernelEntry& kernel, std::uint64_t keys) {
    check_nones(args..., slot);
    const Arguments values{ValueView(args)...};
    if (OPYARD_UNLIKELY(slot.writes)) return run_writing(args..., slot, kernel, keys, values);
    return run_with(values, slot, kernel, keys);
  }

  [[gnu::noinline]] static Result run_writing(Wires... args, const OperatorSlot& slot,
                                              const KernelEntry& kernel, std::uint64_t keys,
                                              Arguments values) {
    bump_versions(slot, keys, values);
    return kernel.unboxed != nullptr ? run_unboxed(args..., kernel, keys)
                                     : run_with(values, slot, kernel, keys);
  }

  [[gnu::always_inline]] static Result run_with(Arguments values, const OperatorSlot& slot,
                                                const KernelEntry& kernel, std::uint64_t keys) {
    Values<wire_result_count<Result>> results;
    BoxedRunner::run(slot, kernel, keys, values, std::span<Value>(results.at, wire_result_count<Result>));
    if constexpr (std::same_as<Result, decltype(results)>) {
      return results;
    } else {
      return take<Result>(results.at[0]);
    }
  }

  /// For the first call of a thread, for deep ones, and for tensors that are undefined or on several
  /// backends.
  [[gnu::noinline]] static Result run_slow_path(Wires... args, const OperatorSlot& slot, std::uint64_t keys,
                                                bool checks_keys) {
    const CallScope scope(slot, keys);
    if (checks_keys && !is_regular(keys)) {
      check_nones(args..., slot);
      keys = checked_keys(slot, Arguments{ValueView(args)...});
    }
    const KernelEntry& kernel = scope.table().find(keys);
    return pass_on(args..., slot, kernel, keys);
  }

  /// Runs any kernel, within a scope.
  [[gnu::always_inline]] static Result pass_on(Wires... args, const OperatorSlot& slot,
                                               const KernelEntry& kernel, std::uint64_t keys) {
    if (kernel.unboxed == nullptr || slot.writes) return run_boxed(args..., slot, kernel, keys);
    return run_unboxed(args..., kernel, keys);
  }

  /// C++ types guarantee the rest, but a null handle boxes as None, which a boxed kernel may not expect.
  [[gnu::always_inline]] static void check_nones(Wires... args, const OperatorSlot& slot) {
    [[maybe_unused]] std::size_t i = 0;
    if ((false || ... || is_wrong_none(args, slot, i++)))
      throw_wrong_argument(slot, Arguments{ValueView(args)...});
  }
};

template <class R, class... Args>
using WireCallOf = WireCall<WireResult<R>, Wire<Args>...>;

template <class Signature>
struct TypedCall;

}  // namespace detail

template <class Signature>
class TypedOperator;

/// An operator whose C++ signature has been checked; see `Operator::typed`. Cheap to copy, and any thread
/// may call it. After its operator is removed, calls throw LookupError until the same schema returns.
template <class R, class... Args>
class TypedOperator<R(Args...)> {
  template <class T>
  using In = std::conditional_t<std::is_reference_v<T>, T, const T&>;
  using WireResult = detail::WireResult<R>;
  using Call = detail::WireCallOf<R, Args...>;

 public:
  /// Runs the kernel that the arguments and this thread's keys select.
  [[gnu::always_inline]] R operator()(In<Args>... args) const {
    return receive(dispatch(detail::to_wire(args)...), args...);
  }

  /// Runs the kernel for exactly `keys`. A layer passes on with `keys.below()`.
  [[gnu::always_inline]] R redispatch(KeySet keys, In<Args>... args) const {
    return receive(Call::template run<false>(detail::to_wire(args)..., *slot_, detail::KeyAccess::bits(keys)),
                   args...);
  }

 private:
  friend class Operator;
  friend struct detail::TypedCall<R(Args...)>;
  explicit TypedOperator(const detail::OperatorSlot& slot) noexcept : slot_(&slot) {}

  template <class T>
  static bool is_undefined([[maybe_unused]] const detail::Wire<T>& arg) noexcept {
    if constexpr (std::same_as<detail::Bare<T>, Tensor>) return !arg.defined();
    return false;
  }

  template <class T>
  static std::uint64_t keys_of([[maybe_unused]] const detail::Wire<T>& arg) noexcept {
    if constexpr (detail::parameter_of<T>().type.may_hold(TypeKind::Tensor)) return detail::keys_of(arg);
    return 0;
  }

  [[gnu::always_inline]] WireResult dispatch(detail::Wire<Args>... args) const {
    if ((false || ... || OPYARD_DETAIL_RARELY(is_undefined<Args>(args))))
      return Call::run_slow_path(args..., *slot_, detail::irregular, true);
    std::uint64_t own = (0U | ... | keys_of<Args>(args));
    if constexpr (!(std::same_as<detail::Bare<Args>, Tensor> || ...)) {
      if (own == 0) own = detail::device_keys(detail::Arguments{ValueView(args)...});
    }
    return Call::template run<true>(args..., *slot_, detail::this_thread.apply(own));
  }

  /// From the wire to what the caller asked for.
  [[gnu::always_inline]] R receive([[maybe_unused]] WireResult&& results,
                                   [[maybe_unused]] In<Args>... args) const {
    if constexpr (detail::Results<R>::is_tuple) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return R{receive_one<std::tuple_element_t<I, R>>(results, I, args...)...};
      }(std::make_index_sequence<detail::Results<R>::count>());
    } else if constexpr (!std::is_void_v<R>) {
      return receive_one<R>(results, 0, args...);
    }
  }

  template <class T>
  T receive_one(WireResult& results, std::size_t index, [[maybe_unused]] In<Args>... args) const {
    if constexpr (detail::TensorReference<T>) {
      const void* const addresses[] = {&args..., nullptr};
      return *static_cast<Tensor*>(const_cast<void*>(addresses[slot_->returned[index]]));
    } else {
      static_assert(
          !std::is_reference_v<T> && !detail::parameter_of<T>().type.borrows,
          "A result owns its contents: use std::string, std::vector, std::optional<Tensor> or Value.");
      T result = [&] {
        if constexpr (std::same_as<WireResult, T>) {
          return std::move(results);
        } else {
          if constexpr (!std::same_as<T, Tensor> &&
                        detail::parameter_of<T>().type.may_hold(TypeKind::Tensor)) {
            detail::check_result(*slot_, index, results.at[index]);
          }
          return detail::take<T>(results.at[index]);
        }
      }();
      if constexpr (std::same_as<T, Tensor>) {
        if (OPYARD_UNLIKELY(!result.defined())) {
          result = detail::returned_argument(*slot_, index, {ValueView(detail::to_wire(args))...});
        }
      }
      return result;
    }
  }

  const detail::OperatorSlot* slot_;
};

}  // namespace opyard
