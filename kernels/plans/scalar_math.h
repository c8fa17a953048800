#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include <opyard/kernel/element.h>

namespace opyard::kernels {

/// The vocabulary that functors are written in, for one element at a time, on the host or a CUDA device. It
/// is defined for every value: integers wrap, and for bool a sum is "or" and a product "and". A backend with
/// vectors supplies the same names for them.
template <class T>
struct ScalarMath {
  using Lane = T;
  using Value = T;
  static constexpr bool is_float = std::floating_point<T>;

  OPYARD_HOST_DEVICE static T zero() { return T{}; }
  template <class Number>
  OPYARD_HOST_DEVICE static T splat(Number value) {
    return static_cast<T>(value);
  }

  // Conditions. A comparison with NaN is false.
  OPYARD_HOST_DEVICE static bool less(T a, T b) { return a < b; }
  OPYARD_HOST_DEVICE static bool equal(T a, T b) { return a == b; }
  OPYARD_HOST_DEVICE static bool nonzero(T x) { return x != zero(); }
  OPYARD_HOST_DEVICE static bool is_nan(T x) { return !equal(x, x); }
  OPYARD_HOST_DEVICE static bool is_inf(T x) { return std::isinf(static_cast<Real>(x)); }
  OPYARD_HOST_DEVICE static bool both(bool a, bool b) { return a && b; }
  OPYARD_HOST_DEVICE static bool either(bool a, bool b) { return a || b; }
  OPYARD_HOST_DEVICE static bool differ(bool a, bool b) { return a != b; }
  OPYARD_HOST_DEVICE static bool invert(bool condition) { return !condition; }
  OPYARD_HOST_DEVICE static T select(bool condition, T yes, T no) { return condition ? yes : no; }

  OPYARD_HOST_DEVICE static T add(T a, T b) { return static_cast<T>(widen(a) + widen(b)); }
  OPYARD_HOST_DEVICE static T sub(T a, T b) { return static_cast<T>(widen(a) - widen(b)); }
  OPYARD_HOST_DEVICE static T mul(T a, T b) { return static_cast<T>(widen(a) * widen(b)); }
  OPYARD_HOST_DEVICE static T neg(T x) { return static_cast<T>(-widen(x)); }
  OPYARD_HOST_DEVICE static T abs(T x) {
    if constexpr (is_float) {
      return std::fabs(x);
    } else {
      return less(x, zero()) ? neg(x) : x;
    }
  }

  /// A quotient of integers is rounded towards zero, and is 0 if `b` is.
  OPYARD_HOST_DEVICE static T div(T a, T b) {
    if constexpr (!is_float) {
      if (b == 0 || is_minus_one(b)) return mul(a, b);
    }
    return static_cast<T>(a / b);
  }

  /// What is left of `a` by a quotient that is rounded towards zero.
  OPYARD_HOST_DEVICE static T fmod(T a, T b) {
    if constexpr (is_float) {
      return std::fmod(a, b);
    } else {
      return sub(a, mul(div(a, b), b));
    }
  }

  /// A negative power of an integer other than 1 and -1 is 0.
  OPYARD_HOST_DEVICE static T pow(T base, T exponent) {
    if constexpr (is_float) {
      return std::pow(base, exponent);
    } else {
      if (less(exponent, zero()) && base != 1 && !is_minus_one(base)) return 0;
      T power = 1;
      for (auto bits = static_cast<std::make_unsigned_t<T>>(exponent); bits != 0; bits >>= 1) {
        if ((bits & 1) != 0) power = mul(power, base);
        base = mul(base, base);
      }
      return power;
    }
  }

  // These leave an integer as it is. `round` takes a tie to the even number.
  OPYARD_HOST_DEVICE static T ceil(T x) {
    return is_float ? static_cast<T>(std::ceil(static_cast<Real>(x))) : x;
  }
  OPYARD_HOST_DEVICE static T floor(T x) {
    return is_float ? static_cast<T>(std::floor(static_cast<Real>(x))) : x;
  }
  OPYARD_HOST_DEVICE static T round(T x) {
    return is_float ? static_cast<T>(std::rint(static_cast<Real>(x))) : x;
  }
  OPYARD_HOST_DEVICE static T trunc(T x) {
    return is_float ? static_cast<T>(std::trunc(static_cast<Real>(x))) : x;
  }

  // For integers and bool.
  OPYARD_HOST_DEVICE static T bit_and(T a, T b) { return static_cast<T>(widen(a) & widen(b)); }
  OPYARD_HOST_DEVICE static T bit_or(T a, T b) { return static_cast<T>(widen(a) | widen(b)); }
  OPYARD_HOST_DEVICE static T bit_xor(T a, T b) { return static_cast<T>(widen(a) ^ widen(b)); }

  // For integers, and a count from 0 to below their bits. A shift to the right keeps the sign.
  OPYARD_HOST_DEVICE static T shift_left(T x, T count) { return static_cast<T>(widen(x) << count); }
  OPYARD_HOST_DEVICE static T shift_right(T x, T count) { return static_cast<T>(x >> count); }

  // For floats.
  OPYARD_HOST_DEVICE static T atan2(T y, T x) { return std::atan2(y, x); }
  OPYARD_HOST_DEVICE static T copysign(T x, T sign) { return std::copysign(x, sign); }
  OPYARD_HOST_DEVICE static T hypot(T a, T b) {
#ifdef __CUDACC__
    return std::hypot(a, b);
#else
    // glibc gave `hypot` a new version in 2.35, so a wheel that called it would not run on older systems.
    __extension__ const __complex__ double pair = {a, b};
    return static_cast<T>(__builtin_cabs(pair));
#endif
  }
  OPYARD_HOST_DEVICE static T nextafter(T x, T target) { return std::nextafter(x, target); }
  OPYARD_HOST_DEVICE static T acosh(T x) { return std::acosh(x); }
  OPYARD_HOST_DEVICE static T asinh(T x) { return std::asinh(x); }
  OPYARD_HOST_DEVICE static T cosh(T x) { return std::cosh(x); }
  OPYARD_HOST_DEVICE static T erf(T x) { return std::erf(x); }
  OPYARD_HOST_DEVICE static T exp(T x) { return std::exp(x); }
  OPYARD_HOST_DEVICE static T expm1(T x) { return std::expm1(x); }
  OPYARD_HOST_DEVICE static T log(T x) { return std::log(x); }
  OPYARD_HOST_DEVICE static T log1p(T x) { return std::log1p(x); }
  OPYARD_HOST_DEVICE static T normal_cdf(T x) { return std::erfc(x * splat(-std::numbers::sqrt2 / 2)) / 2; }
  OPYARD_HOST_DEVICE static T sinh(T x) { return std::sinh(x); }
  OPYARD_HOST_DEVICE static T sqrt(T x) { return std::sqrt(x); }
  OPYARD_HOST_DEVICE static T tanh(T x) { return std::tanh(x); }

 private:
  using Real = std::conditional_t<is_float, T, double>;

  // Unsigned arithmetic wraps where signed arithmetic would be undefined.
  OPYARD_HOST_DEVICE static auto widen(T value) {
    return static_cast<std::conditional_t<is_float, T, std::uint64_t>>(value);
  }
  OPYARD_HOST_DEVICE static bool is_minus_one(T x) { return std::is_signed_v<T> && x == static_cast<T>(-1); }
};

}  // namespace opyard::kernels
