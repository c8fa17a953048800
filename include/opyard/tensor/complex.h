#pragma once

#include <concepts>

namespace opyard {

namespace detail {

/// `std::complex<float>` and the like. <complex> itself would add a third to the time that a kernel compiles
/// in.
template <class T>
concept ComplexLike = requires(const T number) {
  { number.imag() } -> std::convertible_to<typename T::value_type>;
} && std::floating_point<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type);

}  // namespace detail

/// An element of complex64 or complex128, with the layout of `std::complex<T>`, to and from which it
/// converts. It is for storage, and has no arithmetic. Like every element, it is aligned to its size.
template <class T>
class alignas(2 * sizeof(T)) Complex {
 public:
  using value_type = T;  // NOLINT(readability-identifier-naming): as in std::complex.

  Complex() = default;
  constexpr Complex(T real, T imag) noexcept : real_(real), imag_(imag) {}
  template <detail::ComplexLike Other>
  constexpr explicit(sizeof(Other) > sizeof(T) * 2) Complex(const Other& other) noexcept
      : real_(static_cast<T>(other.real())), imag_(static_cast<T>(other.imag())) {}

  template <template <class> class Other>
    requires(!std::same_as<Other<T>, Complex> && detail::ComplexLike<Other<T>>)
  constexpr operator Other<T>() const noexcept {
    return {real_, imag_};
  }

  constexpr T real() const noexcept { return real_; }
  constexpr T imag() const noexcept { return imag_; }
  constexpr bool operator==(const Complex&) const = default;

 private:
  T real_;
  T imag_;
};

}  // namespace opyard
