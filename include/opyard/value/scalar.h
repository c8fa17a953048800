#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <opyard/base/export.h>
#include <opyard/value/c_value.h>

namespace opyard {

namespace detail {

[[noreturn]] OPYARD_API void throw_not_an_integer(double value);

template <std::integral T>
inline constexpr bool always_fits_int64 = sizeof(T) < 8 || (sizeof(T) == 8 && std::is_signed_v<T>);

/// Throws ArgumentError for a number that would wrap, such as an unsigned one of 2^63 or more.
template <std::integral T>
constexpr std::int64_t to_int64(T value) noexcept(always_fits_int64<T>) {
  const auto narrow = static_cast<std::int64_t>(value);  // NOLINT(*-signed-char-misuse): int8 is a number.
  if constexpr (!always_fits_int64<T>) {
    if (static_cast<T>(narrow) != value || (narrow < 0 && value > 0))
      throw_not_an_integer(static_cast<double>(value));
  }
  return narrow;
}

}  // namespace detail

/// A bool, an integer or a float that remembers which it is: the C++ type of `Scalar`.
class Scalar {
 public:
  constexpr Scalar() noexcept : Scalar(0) {}
  /// Throws ArgumentError for an unsigned number of 2^63 or more.
  template <std::integral T>
  constexpr Scalar(T value) noexcept(detail::always_fits_int64<T>)
      : tag_(std::same_as<T, bool> ? OPYARD_BOOL : OPYARD_INT), integer_(detail::to_int64(value)) {}
  template <std::floating_point T>
  constexpr Scalar(T value) noexcept : tag_(OPYARD_FLOAT), real_(static_cast<double>(value)) {}

  constexpr bool is_bool() const noexcept { return tag_ == OPYARD_BOOL; }
  constexpr bool is_int() const noexcept { return tag_ == OPYARD_INT; }
  constexpr bool is_float() const noexcept { return tag_ == OPYARD_FLOAT; }

  constexpr bool to_bool() const noexcept { return is_float() ? real_ != 0 : integer_ != 0; }
  constexpr double to_double() const noexcept { return is_float() ? real_ : static_cast<double>(integer_); }
  /// Rounds towards zero. Throws ArgumentError for NaN, and for a float past 64 bits.
  constexpr std::int64_t to_int() const {
    if (!is_float()) return integer_;
    if (real_ >= -0x1p63 && real_ < 0x1p63) return static_cast<std::int64_t>(real_);
    detail::throw_not_an_integer(real_);
  }

  /// 1 and 1.0 differ.
  constexpr bool operator==(const Scalar& other) const noexcept {
    return tag_ == other.tag_ && (is_float() ? real_ == other.real_ : integer_ == other.integer_);
  }

 private:
  std::uint64_t tag_;
  union {
    std::int64_t integer_;
    double real_;
  };
};

}  // namespace opyard
