#pragma once

// A C++ function type as constant data, which compiled code holds against a schema.

#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>

#include <opyard/value/containers.h>

namespace opyard::detail {

enum class Passing : std::uint8_t { Value, ConstReference, Reference };

struct Parameter {
  TypeSpec type;
  Passing passing = Passing::Value;
};

struct Signature {
  std::span<const Parameter> arguments;
  std::span<const Parameter> results;
};

template <class T>
using Bare = std::remove_cvref_t<T>;

/// A result that stands for a written argument. Any other reference is copied from.
template <class T>
concept TensorReference = std::is_lvalue_reference_v<T> && std::same_as<Bare<T>, Tensor>;

template <class T>
constexpr Parameter parameter_of() {
  static_assert(
      HasBoxing<Bare<T>>,
      "This C++ type has no schema type. Use int64_t for int, double for float, IntList for int[] and "
      "std::string_view for str; docs/kernels.md has the whole list.");
  constexpr bool writable = std::is_lvalue_reference_v<T> && !std::is_const_v<std::remove_reference_t<T>>;
  static_assert(!writable || TensorReference<T>, "Only a Tensor can be passed by non-const reference.");
  if (!TensorReference<T>) return {Boxing<Bare<T>>::type};
  return {Boxing<Bare<T>>::type, writable ? Passing::Reference : Passing::ConstReference};
}

template <class... Ts>
struct Parameters {
  static constexpr std::size_t count = sizeof...(Ts);
  static constexpr Parameter table[count + 1] = {parameter_of<Ts>()..., {}};
  static constexpr bool own_their_contents =
      ((!std::is_reference_v<Ts> && !parameter_of<Ts>().type.borrows) && ...);
};

/// void is no result, and a tuple is several.
template <class R>
struct Results : Parameters<R> {
  static constexpr bool is_tuple = false;
};
template <>
struct Results<void> : Parameters<> {
  static constexpr bool is_tuple = false;
};
template <class... Rs>
struct Results<std::tuple<Rs...>> : Parameters<Rs...> {
  static constexpr bool is_tuple = true;
};

template <class R, class... Args>
inline constexpr Signature signature_of{{Parameters<Args...>::table, sizeof...(Args)},
                                        {Results<R>::table, Results<R>::count}};

}  // namespace opyard::detail
