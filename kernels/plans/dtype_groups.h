#pragma once

// Dtypes that can share one loop.

#include <cstddef>
#include <cstdint>

#include <opyard/kernel/element.h>

namespace opyard::kernels {

/// The one of int64, float32 and float64 that holds every value of `dtype`, which is a standard one.
constexpr ScalarType staging_dtype(ScalarType dtype) {
  if (dtypes::floating.contains(dtype)) return computed_dtype(dtype);
  if (!dtypes::standard.contains(dtype)) detail::throw_unsupported_dtype(dtype, dtypes::standard);
  return ScalarType::Int64;
}

inline constexpr DtypeSet wide_floats = ScalarType::Float32 | ScalarType::Float64;
inline constexpr DtypeSet staging_dtypes = wide_floats | ScalarType::Int64;

/// Like `visit_dtype`, but with the C++ type of `staging_dtype(dtype)`.
template <class Visitor>
decltype(auto) visit_staging_dtype(ScalarType dtype, const Visitor& visitor) {
  return visit_dtype<staging_dtypes>(staging_dtype(dtype), visitor);
}

/// An element that is only moved, so that all dtypes of one size share a loop.
template <std::size_t Size>
struct alignas(Size < 8 ? Size : 8) OpaqueElement {
  std::byte bytes[Size];
};

/// Like `visit_dtype`, but with the OpaqueElement of that size.
template <class Visitor>
decltype(auto) visit_opaque(ScalarType dtype, const Visitor& visitor) {
  switch (element_size(dtype)) {
    case 1: return visitor.template operator()<OpaqueElement<1>>();
    case 2: return visitor.template operator()<OpaqueElement<2>>();
    case 4: return visitor.template operator()<OpaqueElement<4>>();
    case 8: return visitor.template operator()<OpaqueElement<8>>();
    case 16: return visitor.template operator()<OpaqueElement<16>>();
    default: detail::throw_unknown_dtype(dtype);
  }
}

}  // namespace opyard::kernels
