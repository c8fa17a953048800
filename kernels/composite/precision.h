#pragma once

// Composite kernels widen half dtypes first and round once at the end, so that no sum overflows or stalls.

#include <opyard/aten/functions.h>

#include "kernels/common/element.h"

namespace opyard::kernels::composite {

/// Makes no call that would change nothing, since each shows in a trace.
inline Tensor as(const Tensor& tensor, ScalarType dtype) {
  return tensor.dtype() == dtype ? tensor : tensor.to(dtype);
}

inline Tensor widened(const Tensor& tensor) { return as(tensor, computed_dtype(tensor.dtype())); }

/// A result with the strides of a new tensor, whatever those of the inputs were.
inline Tensor packed(const Tensor& tensor, IntList sizes, ScalarType dtype) {
  return opyard::view(opyard::contiguous(as(tensor, dtype)), sizes);
}

}  // namespace opyard::kernels::composite
