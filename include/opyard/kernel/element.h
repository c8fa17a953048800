#pragma once

// Single elements: the types that arithmetic on them uses, and conversion between dtypes.

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <opyard/tensor/dtype.h>
#include <opyard/value/scalar.h>

/// Marks a function that CUDA kernels may call too.
#ifdef __CUDACC__
#define OPYARD_HOST_DEVICE __host__ __device__
#else
#define OPYARD_HOST_DEVICE
#endif

namespace opyard {

template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

/// A floating-point type that is only for storage.
template <class T>
concept NarrowFloat = Half<T> || std::same_as<T, Float8E4M3FN> || std::same_as<T, Float8E5M2>;

/// The type in which elements of `T` are computed: float for those narrower.
template <class T>
using Computed = std::conditional_t<NarrowFloat<T>, float, T>;

constexpr ScalarType computed_dtype(ScalarType dtype) {
  constexpr DtypeSet narrow =
      ScalarType::Float16 | ScalarType::BFloat16 | ScalarType::Float8E4M3FN | ScalarType::Float8E5M2;
  return narrow.contains(dtype) ? ScalarType::Float32 : dtype;
}

/// The type in which a plain loop can sum many real elements of `T`: double for floats, and 64 bits for
/// integers and bools.
template <class T>
using Accumulator =
    std::conditional_t<std::integral<T>, std::conditional_t<std::same_as<T, std::uint64_t>, T, std::int64_t>,
                       std::conditional_t<detail::ComplexLike<T>, void, double>>;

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
/// integer by truncation to 32 or 64 bits, where NaN and whatever does not fit give the lowest value. A
/// complex number loses its imaginary part, but as a bool is true if either part is not 0.
template <class To, class From>
constexpr To element_cast(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (detail::ComplexLike<To> && detail::ComplexLike<From>) {
    return To(static_cast<typename To::value_type>(value.real()),
              static_cast<typename To::value_type>(value.imag()));
  } else if constexpr (detail::ComplexLike<To>) {
    return To(element_cast<typename To::value_type>(value), 0);
  } else if constexpr (detail::ComplexLike<From> && std::same_as<To, bool>) {
    return value.real() != 0 || value.imag() != 0;
  } else if constexpr (detail::ComplexLike<From>) {
    return element_cast<To>(value.real());
  } else if constexpr (NarrowFloat<From>) {
    return element_cast<To>(static_cast<float>(value));
  } else if constexpr (NarrowFloat<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Whole = std::conditional_t<std::is_signed_v<To> && sizeof(To) <= 4, std::int32_t, std::int64_t>;
    constexpr Whole lowest = std::numeric_limits<Whole>::min();
    if constexpr (std::same_as<To, std::uint64_t>) {
      if (value >= From{0x1p63} && value < From{0x1p64}) return static_cast<To>(value);
    }
    const bool fits = value >= From{lowest} && value < -From{lowest};
    return static_cast<To>(fits ? static_cast<Whole>(value) : lowest);
  } else {
    return static_cast<To>(value);
  }
}

/// A Scalar as an element, by the rules of `element_cast`. Throws ArgumentError rather than drop an imaginary
/// part, or wrap a number of 2^63 or more.
template <class T>
T scalar_cast(Scalar value) {
  if (value.is_float()) return element_cast<T>(value.to_double());
  if (value.is_complex()) {
    if constexpr (detail::ComplexLike<T> || std::same_as<T, bool>) return element_cast<T>(value.to_complex());
    return element_cast<T>(value.to_double());
  }
  if constexpr (!std::integral<T> || std::same_as<T, bool> || std::same_as<T, std::uint64_t>) {
    if (value.exceeds_int64()) return element_cast<T>(value.to_uint());
  }
  return element_cast<T>(value.to_int());
}

}  // namespace opyard
