#pragma once

// The whole path of an unboxed call, from `typed(x, y)` to the kernel. It takes no lock, allocates nothing
// and does no atomic read-modify-write.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <tuple>
#include <utility>

#include <opyard/dispatcher/table.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/dispatcher/wire.h>

namespace opyard {

class Operator;

namespace detail {

using Arguments = std::initializer_list<ValueView>;

/// The keys of a call that `is_regular` turned down: it names the fault, or finds that there is none.
[[gnu::cold]] OPYARD_API std::uint64_t settle_keys(const OperatorSlot& slot, Arguments args);
/// The keys of the tensors in a container.
OPYARD_API std::uint64_t nested_keys(ValueView container) noexcept;
OPYARD_API void bump_versions(const OperatorSlot& slot, Arguments args) noexcept;
OPYARD_API void run_boxed_kernel(const OperatorSlot& slot, const KernelEntry& kernel, std::uint64_t keys,
                                 Arguments args, Value* results);
/// For a Tensor result that came back undefined: the written argument that it stands for, else it throws.
[[gnu::cold]] OPYARD_API Tensor returned_argument(const OperatorSlot& slot, std::size_t result,
                                                  Arguments args);
/// Rethrows the current exception, as an Error if its class could be unmapped with a plugin.
[[noreturn, gnu::cold]] OPYARD_API void rethrow_from_kernel();

/// No call has these keys, so they mark one that needs a closer look.
inline constexpr std::uint64_t irregular = backend_bits;

/// Whether the tensors are all defined, and on at most one back end.
constexpr bool is_regular(std::uint64_t keys) noexcept {
  const auto backends = static_cast<std::uint32_t>(keys & backend_bits);
  return (backends & (backends - 1)) == 0;
}

inline std::uint64_t keys_of(const Tensor& tensor) noexcept {
  const TensorImpl* impl = TensorAccess::get(tensor);
  if (impl == nullptr) [[unlikely]]
    return irregular;
  return impl->keys;
}

inline std::uint64_t keys_of(const ValueView& value) noexcept {
  if (value.tag() == Tag::Tensor) return static_cast<const TensorImpl*>(value.raw().as.pointer)->keys;
  return value.tag() >= Tag::TensorList ? nested_keys(value) : 0;
}

/// With no tensor, the first Device argument picks the back end, else CPU.
inline std::uint64_t device_keys(std::span<const ValueView> args) noexcept {
  for (const ValueView& value : args) {
    if (value.tag() != Tag::Device) continue;
    const auto backend = static_cast<unsigned>(value.raw().as.device.type);
    return backend < max_backends ? dense_keys(backend) : irregular;
  }
  return dense_keys(0);
}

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
  R operator()(In<Args>... args) const { return receive(dispatch(detail::to_wire(args)...), args...); }

  /// Runs the kernel for exactly `keys`. A layer passes on with `keys.below()`.
  R redispatch(KeySet keys, In<Args>... args) const {
    return receive(run(detail::KeyAccess::bits(keys), detail::to_wire(args)...), args...);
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
    std::uint64_t keys = (std::uint64_t{0} | ... | keys_of<Args>(args));
    if constexpr (!(std::same_as<detail::Bare<Args>, Tensor> || ...)) {
      if (keys == 0) keys = detail::device_keys(detail::Arguments{ValueView(args)...});
    }
    if (!detail::is_regular(keys)) [[unlikely]]
      keys = detail::settle_keys(*slot_, {ValueView(args)...});
    return run(detail::this_thread.apply(keys), args...);
  }

  [[gnu::always_inline]] WireResult run(std::uint64_t keys, detail::Wire<Args>... args) const {
    const detail::OperatorSlot& slot = *slot_;
    const detail::CallScope scope(slot, keys);
    // Acquire: the table was filled before it was published.
    const detail::KernelEntry& kernel = slot.table.load(std::memory_order_acquire)->find(keys);
    if (slot.writes) [[unlikely]]
      detail::bump_versions(slot, {ValueView(args)...});
    if (kernel.unboxed == nullptr) [[unlikely]]
      return run_boxed(slot, kernel, keys, args...);
    try {
      const auto function = reinterpret_cast<detail::WireFunction<R, Args...>>(kernel.unboxed);
      return function(args..., kernel.state, detail::KeyAccess::set(keys));
    } catch (...) {
      detail::rethrow_from_kernel();
    }
  }

  [[gnu::noinline]] static WireResult run_boxed(const detail::OperatorSlot& slot,
                                                const detail::KernelEntry& kernel, std::uint64_t keys,
                                                detail::Wire<Args>... args) {
    detail::Values<detail::Results<R>::count> results;
    detail::run_boxed_kernel(slot, kernel, keys, {ValueView(args)...}, results.at);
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
          return detail::take<T>(results.at[index]);
        }
      }();
      if constexpr (std::same_as<T, Tensor>) {
        if (!result.defined()) [[unlikely]] {
          result = detail::returned_argument(*slot_, index, {ValueView(detail::to_wire(args))...});
        }
      }
      return result;
    }
  }

  const detail::OperatorSlot* slot_;
};

}  // namespace opyard
