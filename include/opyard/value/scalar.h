#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include <opyard/base/export.h>
#include <opyard/tensor/complex.h>
#include <opyard/value/c_value.h>

namespace opyard {

namespace detail {

template <class T>
struct Boxing;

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

/// A bool, an integer, a float or a complex number that remembers which it is: the C++ type of `Scalar`. It
/// holds an element of any dtype exactly.
class OPYARD_API Scalar {
 public:
  constexpr Scalar() noexcept : Scalar(0) {}
  template <std::integral T>
  constexpr Scalar(T value) noexcept(sizeof(T) <= 8)
      : bits_(0), kind_(kind_of(std::same_as<T, bool> ? OPYARD_BOOL : OPYARD_INT)) {
    if constexpr (std::same_as<std::make_unsigned_t<decltype(+value)>, T> && sizeof(T) == 8) {
      bits_ = static_cast<std::int64_t>(value);
      if (bits_ < 0) kind_ = kind_of(OPYARD_UINT);
    } else {
      bits_ = detail::to_int64(value);
    }
  }
  template <std::floating_point T>
  constexpr Scalar(T value) noexcept
      : bits_(std::bit_cast<std::int64_t>(static_cast<double>(value))), kind_(kind_of(OPYARD_FLOAT)) {}
  /// From a `std::complex` or a Complex.
  template <detail::ComplexLike T>
  constexpr Scalar(const T& value) noexcept
      : bits_(std::bit_cast<std::int64_t>(static_cast<double>(value.real()))),
        kind_(std::bit_cast<std::uint64_t>(static_cast<double>(value.imag()))) {
    if (!is_complex()) kind_ = last_complex_kind;  // One NaN for another.
  }

  constexpr bool is_bool() const noexcept { return kind_ == kind_of(OPYARD_BOOL); }
  constexpr bool is_int() const noexcept { return kind_ == kind_of(OPYARD_INT) || exceeds_int64(); }
  constexpr bool is_float() const noexcept { return kind_ == kind_of(OPYARD_FLOAT); }
  constexpr bool is_complex() const noexcept { return kind_ <= last_complex_kind; }
  /// Whether it is an integer of 2^63 or more, which only uint64 holds.
  constexpr bool exceeds_int64() const noexcept { return kind_ == kind_of(OPYARD_UINT); }

  constexpr bool to_bool() const noexcept {
    if (is_complex()) return real() != 0 || imag() != 0;
    return is_float() ? real() != 0 : bits_ != 0;
  }
  /// Throws ArgumentError if there is an imaginary part other than 0.
  constexpr double to_double() const {
    if (is_float()) return real();
    if (holds_int64()) return static_cast<double>(bits_);
    if (exceeds_int64()) return static_cast<double>(static_cast<std::uint64_t>(bits_));
    if (imag() != 0) refuse(*this, "a real number");
    return real();
  }
  /// Rounds a float towards zero. Throws ArgumentError for NaN, for a number past int64, and for a complex
  /// number that equals no integer.
  constexpr std::int64_t to_int() const {
    if (holds_int64()) return bits_;
    if (!exceeds_int64() && real() >= -0x1p63 && real() < 0x1p63) {
      const auto whole = static_cast<std::int64_t>(real());
      if (is_float() || (imag() == 0 && static_cast<double>(whole) == real())) return whole;
    }
    refuse(*this, "a 64-bit integer");
  }
  /// Likewise for uint64.
  std::uint64_t to_uint() const;
  constexpr Complex<double> to_complex() const {
    return is_complex() ? Complex<double>(real(), imag()) : Complex<double>(to_double(), 0);
  }

  /// 1 and 1.0 differ.
  constexpr bool operator==(const Scalar& other) const noexcept {
    if (is_complex()) return other.is_complex() && real() == other.real() && imag() == other.imag();
    return kind_ == other.kind_ && (is_float() ? real() == other.real() : bits_ == other.bits_);
  }

 private:
  friend struct detail::Boxing<Scalar>;

  // A complex number needs all 16 bytes. So `kind_` is the imaginary part, and 32 of its NaNs are set aside
  // to hold the tag of a real number instead.
  static constexpr std::uint64_t kind_of(std::uint32_t tag) noexcept { return ~std::uint64_t{tag}; }
  static constexpr std::uint64_t last_complex_kind = ~std::uint64_t{32};

  constexpr bool holds_int64() const noexcept { return kind_ == kind_of(OPYARD_INT) || is_bool(); }
  constexpr double real() const noexcept { return std::bit_cast<double>(bits_); }
  constexpr double imag() const noexcept { return std::bit_cast<double>(kind_); }
  [[noreturn, gnu::cold]] static void refuse(Scalar value, const char* wanted);

  std::int64_t bits_;
  std::uint64_t kind_;
};

static_assert(sizeof(Scalar) == 16 && std::is_trivially_copyable_v<Scalar>);

}  // namespace opyard
