#pragma once

// How arguments and results cross an unboxed call. Each schema type has one wire type, so a caller and a
// kernel that chose different C++ types for it still meet: a tensor crosses by reference, a bool, int or
// float as itself, and all else as a 16-byte value in two registers.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <opyard/dispatcher/signature.h>

namespace opyard::detail {

template <class T>
concept Plain = std::same_as<T, std::int64_t> || std::same_as<T, double> || std::same_as<T, bool>;

template <class T>
using Wire = std::conditional_t<std::same_as<Bare<T>, Tensor>, const Tensor&,
                                std::conditional_t<Plain<Bare<T>>, Bare<T>, ValueView>>;

/// May return a Value, which then lives to the end of the caller's statement.
template <class T>
decltype(auto) to_wire(const T& value) {
  if constexpr (std::same_as<T, Tensor> || Plain<T>) {
    return value;
  } else {
    return Boxing<T>::box(value);
  }
}

[[noreturn]] OPYARD_API void throw_reassigned();

/// A `Tensor&` parameter gets a handle of its own, so that assigning to it cannot harm the caller's.
struct WritableTensor {
  explicit WritableTensor(const Tensor& original) noexcept : given(original), tensor(original) {}
  operator Tensor&() noexcept { return tensor; }

  const Tensor& given;
  Tensor tensor;
};

/// After the kernel: what it assigned to a `Tensor&` would be lost, so that is an error.
template <class T>
void check_not_reassigned([[maybe_unused]] const T& argument) {
  if constexpr (std::same_as<T, WritableTensor>) {
    if (!argument.tensor.is_same(argument.given)) throw_reassigned();
  }
}

/// What to pass for a kernel parameter of type `T`, from its wire form or its boxed form.
template <class T, class Form>
decltype(auto) from_wire(const Form& form) {
  if constexpr (std::same_as<T, Tensor&>) {
    return WritableTensor(from_wire<Tensor>(form));
  } else if constexpr (std::same_as<T, Tensor&&>) {
    return Tensor(from_wire<Tensor>(form));
  } else if constexpr (std::same_as<Form, ValueView>) {
    return Boxing<Bare<T>>::unbox(form);
  } else {
    return form;
  }
}

/// Results that do not cross as themselves.
template <std::size_t N>
struct Values {
  Value at[N];
};
template <>
struct Values<0> {
  static constexpr Value* at = nullptr;
};

template <class WireResult>
inline constexpr std::size_t wire_result_count = 1;
template <std::size_t N>
inline constexpr std::size_t wire_result_count<Values<N>> = N;

template <class R>
struct WireResultOf {
  using type =
      std::conditional_t<std::same_as<Bare<R>, Tensor> || Plain<Bare<R>>, Bare<R>, Values<Results<R>::count>>;
};
template <class R>
struct WireResultOf<std::tuple<R>> {
  using type = std::conditional_t<std::same_as<Bare<R>, Tensor> || Plain<Bare<R>>, Bare<R>, Values<1>>;
};

/// A reference to a written argument crosses as an undefined tensor, which counts no reference. The caller
/// knows from the schema which argument that is.
template <class R>
using WireResult = typename WireResultOf<R>::type;

/// A wire code has an octal digit for the wire type of the result, and then one for that of each argument. So
/// one comparison tells whether a signature fits a schema. There is none for a result that crosses as values.
enum class WireDigit : std::uint8_t { Tensor = 1, Int, Float, Bool, Value, NoResult };
inline constexpr std::size_t max_coded_arguments = 20;

constexpr WireDigit wire_digit(TypeKind kind) noexcept {
  switch (kind) {
    case TypeKind::Tensor: return WireDigit::Tensor;
    case TypeKind::Int: return WireDigit::Int;
    case TypeKind::Float: return WireDigit::Float;
    case TypeKind::Bool: return WireDigit::Bool;
    default: return WireDigit::Value;
  }
}

constexpr std::uint64_t with_digit(std::uint64_t code, WireDigit digit) noexcept {
  return (8 * code) + static_cast<std::uint64_t>(digit);
}

/// 0 if there is none.
template <class R, class... Args>
constexpr std::uint64_t wire_code_of() noexcept {
  std::uint64_t code = 0;
  if constexpr ((HasBoxing<Args> && ...) && sizeof...(Args) <= max_coded_arguments) {
    if constexpr (std::is_void_v<R>) code = with_digit(0, WireDigit::NoResult);
    if constexpr (std::same_as<R, Tensor> || Plain<R>) code = with_digit(0, wire_digit(Boxing<R>::type.kind));
    if (code != 0) ((code = with_digit(code, wire_digit(Boxing<Args>::type.kind))), ...);
  }
  return code;
}

/// One result, as a `Form`: its wire type, or a Value.
template <class Form, class R>
Form send_result(R&& result) {
  if constexpr (TensorReference<R>) {
    return {};
  } else if constexpr (std::same_as<Bare<R>, Tensor> || Plain<Bare<R>>) {
    return std::forward<R>(result);
  } else if constexpr (std::same_as<Form, Value>) {
    return Boxing<Bare<R>>::box(result);
  } else {
    return {send_result<Value, R>(std::forward<R>(result))};
  }
}

/// All of a kernel's results, in their wire form.
template <class R>
WireResult<R> send_results(R&& results) {
  if constexpr (!Results<R>::is_tuple) {
    return send_result<WireResult<R>, R>(std::forward<R>(results));
  } else if constexpr (Results<R>::count == 1) {
    return send_result<WireResult<R>, std::tuple_element_t<0, R>>(std::get<0>(std::forward<R>(results)));
  } else {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return WireResult<R>{
          // NOLINTNEXTLINE(bugprone-use-after-move): each takes another element.
          send_result<Value, std::tuple_element_t<I, R>>(std::get<I>(std::forward<R>(results)))...};
    }(std::make_index_sequence<Results<R>::count>());
  }
}

/// Moves a `T` out of a result that is known to fit.
template <class T>
T take(Value& result) {
  if constexpr (std::same_as<T, Tensor>) {
    return TensorAccess::adopt(
        static_cast<TensorImpl*>(const_cast<void*>(release_value(std::move(result)).as.pointer)));
  } else {
    return Boxing<T>::unbox(result);
  }
}

}  // namespace opyard::detail
