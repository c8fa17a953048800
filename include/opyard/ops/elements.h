#pragma once

// Single elements, on their way between tensors and C++.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <opyard/base/export.h>
#include <opyard/value/scalar.h>

namespace opyard::detail {

[[noreturn]] OPYARD_API void throw_out_of_range(std::int64_t value, bool is_signed, std::size_t bytes);

/// A float is truncated. Throws ArgumentError if `T` is an integer type that cannot hold the value, or a real
/// type that would lose an imaginary part.
template <class T>
T checked_cast(Scalar value) {
  if constexpr (std::same_as<T, bool>) {
    return value.to_bool();
  } else if constexpr (std::unsigned_integral<T> && sizeof(T) == 8) {
    return value.to_uint();
  } else if constexpr (std::integral<T>) {
    const std::int64_t whole = value.to_int();
    if (static_cast<std::int64_t>(static_cast<T>(whole)) != whole || (std::is_unsigned_v<T> && whole < 0)) {
      throw_out_of_range(whole, std::is_signed_v<T>, sizeof(T));
    }
    return static_cast<T>(whole);
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(value.to_double());
  } else if constexpr (ComplexLike<T>) {
    using Part = T::value_type;
    return T(static_cast<Part>(value.to_complex().real()), static_cast<Part>(value.to_complex().imag()));
  } else {
    return T(static_cast<float>(value.to_double()));
  }
}

/// The reverse, which is exact.
template <class T>
Scalar to_scalar(T element) noexcept {
  if constexpr (std::is_arithmetic_v<T> || ComplexLike<T>) {
    return element;
  } else {
    return static_cast<float>(element);
  }
}

}  // namespace opyard::detail
