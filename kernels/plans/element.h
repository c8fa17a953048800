#pragma once

// Single elements: the type that arithmetic on them uses, and conversion between dtypes.

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels {

template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

/// The type in which elements of `T` are computed.
template <class T>
using Computed = std::conditional_t<Half<T>, float, T>;

constexpr ScalarType computed_dtype(ScalarType dtype) {
  return dtype == ScalarType::Float16 || dtype == ScalarType::BFloat16 ? ScalarType::Float32 : dtype;
}

/// The element at `place`. Any byte but 0 is a true bool, as in NumPy, though C++ may load only 0 and 1.
template <class T>
constexpr T load_element(const T* place) {
  if constexpr (std::same_as<T, bool>) {
    return *static_cast<const std::uint8_t*>(static_cast<const void*>(place)) != 0;
  } else {
    return *place;
  }
}

/// Converts as PyTorch does on x86, but is defined for every value: integers wrap, and a float becomes an
/// integer by truncation to 32 or 64 bits, where NaN and whatever does not fit give the lowest value.
template <class To, class From>
constexpr To element_cast(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (Half<From>) {
    return element_cast<To>(static_cast<float>(value));
  } else if constexpr (Half<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Whole = std::conditional_t<std::is_signed_v<To> && sizeof(To) <= 4, std::int32_t, std::int64_t>;
    constexpr Whole lowest = std::numeric_limits<Whole>::min();
    const bool fits = value >= From{lowest} && value < -From{lowest};
    return static_cast<To>(fits ? static_cast<Whole>(value) : lowest);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace opyard::kernels
