#pragma once

// Dtypes that can share one loop.

#include <cstddef>
#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels {

/// The one of int64, float32 and float64 that holds every value of `dtype`.
constexpr ScalarType staging_dtype(ScalarType dtype) {
  if (!is_floating_point(dtype)) return ScalarType::Int64;
  return dtype == ScalarType::Float64 ? dtype : ScalarType::Float32;
}

/// Like `visit_dtype`, but with the C++ type of `staging_dtype(dtype)`.
template <class Visitor>
decltype(auto) visit_staging_dtype(ScalarType dtype, const Visitor& visitor) {
  switch (staging_dtype(dtype)) {
    case ScalarType::Float32: return visitor.template operator()<float>();
    case ScalarType::Float64: return visitor.template operator()<double>();
    default: return visitor.template operator()<std::int64_t>();
  }
}

/// Like `visit_dtype`, for a dtype that is known to be floating point.
template <class Visitor>
decltype(auto) visit_float_dtype(ScalarType dtype, const Visitor& visitor) {
  switch (dtype) {
    case ScalarType::Float16: return visitor.template operator()<Float16>();
    case ScalarType::BFloat16: return visitor.template operator()<BFloat16>();
    case ScalarType::Float32: return visitor.template operator()<float>();
    default: return visitor.template operator()<double>();
  }
}

/// An element that is only moved, so that all dtypes of one size share a loop.
template <std::size_t Size>
struct alignas(Size) OpaqueElement {
  std::byte bytes[Size];
};

/// Like `visit_dtype`, but with the OpaqueElement of that size.
template <class Visitor>
decltype(auto) visit_opaque(ScalarType dtype, const Visitor& visitor) {
  switch (element_size(dtype)) {
    case 1: return visitor.template operator()<OpaqueElement<1>>();
    case 2: return visitor.template operator()<OpaqueElement<2>>();
    case 4: return visitor.template operator()<OpaqueElement<4>>();
    default: return visitor.template operator()<OpaqueElement<8>>();
  }
}

}  // namespace opyard::kernels
