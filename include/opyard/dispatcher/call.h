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

 public:
  /// Runs the kernel that the arguments and this thread's keys select.
  [[gnu::always_inline]] R operator()(In<Args>... args) const {
    return receive(dispatch(detail::to_wire(args)...), args...);
  }

  /// Runs the kernel for exactly `keys`. A layer passes on with `keys.below()`.
  [[gnu::always_inline]] R redispatch(KeySet keys, In<Args>... args) const {
    return receive(run(0, detail::KeyAccess::bits(keys), detail::to_wire(args)...), args...);
  }

 private:
  friend class Operator;
  explicit TypedOperator(const detail::OperatorSlot& slot) noexcept : slot_(&slot) {}

  template <class T>
  static std::uint64_t keys_of([[maybe_unused]] const detail::Wire<T>& arg) noexcept {
    if constexpr (detail::parameter_of<T>().type.may_hold(TypeKind::Tensor)) return detail::keys_of(arg);
    return 0;
  }

  [[gnu::always_inline]] WireResult dispatch(detail::Wire<Args>... args) const {
    std::uint64_t own = (0U | ... | keys_of<Args>(args));
    if constexpr (!(std::same_as<detail::Bare<Args>, Tensor> || ...)) {
      if (own == 0) own = detail::device_keys(detail::Arguments{ValueView(args)...});
    }
    return run(own, detail::this_thread.apply(own), args...);
  }

  /// `own` are the keys of the arguments, which have yet to be checked.
  [[gnu::always_inline]] WireResult run(std::uint64_t own, std::uint64_t keys,
                                        detail::Wire<Args>... args) const {
    const detail::OperatorSlot& slot = *slot_;
    const detail::CallScope scope(slot, keys);
    const detail::Table& table = scope.table();
    const detail::KernelEntry* kernel = &table.fast_kernel;
    if (OPYARD_UNLIKELY(keys != table.fast_keys)) {
      if (OPYARD_UNLIKELY(!detail::is_regular(own))) keys = settle_keys(slot, args...);
      kernel = &table.find(keys);
      if (OPYARD_UNLIKELY(slot.writes))
        detail::bump_versions(slot, keys, detail::Arguments{ValueView(args)...});
      if (OPYARD_UNLIKELY(kernel->unboxed == nullptr)) return run_boxed(slot, *kernel, keys, args...);
    }
    try {
      const auto function = reinterpret_cast<detail::WireFunction<R, Args...>>(kernel->unboxed);
      return function(args..., kernel->state, detail::KeyAccess::set(keys));
    } catch (...) {
      detail::rethrow_detached();
    }
  }

  [[gnu::noinline]] static std::uint64_t settle_keys(const detail::OperatorSlot& slot,
                                                     detail::Wire<Args>... args) {
    return detail::this_thread.apply(detail::settle_keys(slot, detail::Arguments{ValueView(args)...}));
  }

  [[gnu::noinline]] static WireResult run_boxed(const detail::OperatorSlot& slot,
                                                const detail::KernelEntry& kernel, std::uint64_t keys,
                                                detail::Wire<Args>... args) {
    constexpr std::size_t count = detail::Results<R>::count;
    detail::Values<count> results;
    const detail::Arguments values{ValueView(args)...};
    // C++ types guarantee the rest, but a null handle boxes as None, which a boxed kernel does not expect.
    if (OPYARD_UNLIKELY((false || ... || ValueView(args).is_none()))) detail::check_arguments(slot, values);
    detail::BoxedRunner::run(slot, kernel, keys, values, std::span<Value>(results.at, count));
    if constexpr (std::same_as<WireResult, decltype(results)>) {
      return results;
    } else {
      return detail::take<WireResult>(results.at[0]);
    }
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
