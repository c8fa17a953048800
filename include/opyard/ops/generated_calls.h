#pragma once

// What the code that opyard_codegen writes is made of.

#include <atomic>
#include <optional>

#include <opyard/library.h>
#include <opyard/ops/optional_tensor_list.h>

namespace opyard::detail {

template <>
struct Boxing<OptionalTensorList> {
  static_assert(sizeof(OptionalTensorItem) == sizeof(ValueView));
  static constexpr TypeSpec type = container_of<OptionalTensor>(TypeKind::List, true);
  static ValueView box(OptionalTensorList items) {
    return box_array(OPYARD_LIST, items.data(), items.size());
  }
  static OptionalTensorList unbox(const ValueView& value) noexcept {
    return OptionalTensorList(unbox_array<OptionalTensorItem>(value));
  }
};

/// Where a generated function keeps its operator, which its first call finds. A `static` local with an
/// initialiser would have it save every argument on each call.
using FoundSlot = std::atomic<const OperatorSlot*>;

/// Operators outnumber their signatures many times over, so this is compiled once for each signature.
template <class R, class... Args>
struct TypedCall<R(Args...)> {
  [[gnu::always_inline]] static R call(Args... args, FoundSlot& found, const char* name) {
    // Acquire: the slot was filled before it was found.
    const OperatorSlot* const slot = found.load(std::memory_order_acquire);
    if (OPYARD_UNLIKELY(slot == nullptr)) return find_and_run(args..., found, name);
    return run(args..., *slot);
  }

 private:
  /// `slot` comes last, so that the arguments stay in the registers in which they arrived.
  [[gnu::noinline]] static R run(Args... args, const OperatorSlot& slot) {
    return TypedOperator<R(Args...)>(slot)(args...);
  }

  [[gnu::noinline, gnu::cold]] static R find_and_run(Args... args, FoundSlot& found, const char* name) {
    const OperatorSlot* const slot = find_operator(name).typed<R(Args...)>().slot_;
    found = slot;
    return run(args..., *slot);
  }
};

/// Whether every tensor in the argument is a dense one on the CPU that no layer has marked.
template <class T>
bool is_plain_cpu([[maybe_unused]] const T& argument) {
  if constexpr (std::same_as<T, Tensor>) {
    static const KeySet plain = make_tensor({}).keys();
    return argument.defined() && argument.keys() == plain;
  } else if constexpr (std::same_as<T, OptionalTensor> || std::same_as<T, OptionalTensorItem> ||
                       std::same_as<T, std::optional<Tensor>>) {
    return !argument || is_plain_cpu(*argument);
  } else if constexpr (requires { argument.begin(); }) {
    for (const auto& item : argument) {
      if (!is_plain_cpu(item)) return false;
    }
    return true;
  } else {
    return true;
  }
}

/// Whether static dispatch may pass over the registry. A trace or a profiler includes its key, and sees the
/// call.
template <class... Args>
bool may_call_directly(const Args&... args) {
  return this_thread.apply(0) == 0 && (is_plain_cpu(args) && ...);
}

}  // namespace opyard::detail
