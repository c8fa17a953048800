#pragma once

// For kernels whose loops take only some dtypes, and no gaps. Nothing is copied that is already as wanted.

#include <opyard/tensor/tensor.h>

#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {

/// The elements of `tensor` in this dtype and format, with no gaps.
Tensor staged_input(const Tensor& tensor, ScalarType dtype, MemoryFormat format = MemoryFormat::Contiguous);

/// Where to compute `out`, which has no gaps, in `dtype`. It has the same strides.
Tensor staged_result(const Tensor& out, ScalarType dtype);

/// Completes `out` from what `staged_result` gave for it.
void unstage(const Tensor& out, const Tensor& staged);

}  // namespace opyard::kernels::cpu
