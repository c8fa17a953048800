#pragma once

#include <concepts>
#include <cstdint>

namespace opyard::kernels {

/// The vocabulary that functors are written in, for one element at a time. Integers wrap, and for bool a sum
/// is "or" and a product "and". A back end with vectors supplies the same names for them.
template <class T>
struct ScalarMath {
  using Value = T;

  static constexpr T zero() { return T{}; }
  static constexpr T add(T a, T b) { return static_cast<T>(widen(a) + widen(b)); }
  static constexpr T mul(T a, T b) { return static_cast<T>(widen(a) * widen(b)); }
  /// False if either is NaN.
  static constexpr bool less(T a, T b) { return a < b; }
  static constexpr T select(bool condition, T yes, T no) { return condition ? yes : no; }

 private:
  // Unsigned arithmetic wraps where signed arithmetic would be undefined.
  static constexpr auto widen(T value) {
    if constexpr (std::integral<T>) {
      return static_cast<std::uint64_t>(value);
    } else {
      return value;
    }
  }
};

}  // namespace opyard::kernels
