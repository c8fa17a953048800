#pragma once

// For kernels whose loops take only some dtypes, and no gaps. Nothing is copied that is already as wanted.

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

/// The elements of `tensor` in this dtype and format, which is Contiguous or ChannelsLast, with no gaps.
Tensor staged_input(const Tensor& tensor, ScalarType dtype, MemoryFormat format = MemoryFormat::Contiguous);

/// Where to compute `out`, which has no gaps, in `dtype`. It has the same strides.
Tensor staged_result(const Tensor& out, ScalarType dtype);

/// Completes `out` from what `staged_result` gave for it.
void unstage(const Tensor& out, const Tensor& staged);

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

/// An element that is only moved, so that all dtypes of one size share a loop.
template <std::size_t Size>
struct OpaqueElement {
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

}  // namespace opyard::kernels::cpu
