#pragma once

// Copies, conversions and fills on the call's device.

#include <cstdint>
#include <optional>

#include <opyard/kernel/dims.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::cuda {

/// Fills `out` by reading `source` from `offset` on, with strides that may be negative, and converting. Both
/// are on the device, and do not overlap.
void copy_strided(const Tensor& out, const Tensor& source, const Dims& source_strides, std::int64_t offset);

/// Sets each element of `out` to `value`, by the rules of `element_cast`.
void fill_with(const Tensor& out, Scalar value);

/// Copies `source`, which broadcasts to `out` and does not overlap it. A single element may be on the CPU.
void copy_converting(const Tensor& out, const Tensor& source);

/// A new tensor with the same elements, and the same strides if those are dense.
Tensor duplicate(const Tensor& source);

/// `tensor` if it is on the device in this dtype, and otherwise a copy that is.
Tensor converted(const Tensor& tensor, ScalarType dtype);

/// Likewise, and also dense in this format.
Tensor packed(const Tensor& tensor, ScalarType dtype, MemoryFormat format = MemoryFormat::Contiguous);

/// `packed` in its own dtype, or an undefined tensor for none.
inline Tensor packed_if_given(OptionalTensor tensor) {
  return tensor ? packed(*tensor, tensor->dtype()) : Tensor();
}

}  // namespace opyard::kernels::cuda
