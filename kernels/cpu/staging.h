#pragma once

// For kernels whose loops take only dense tensors of some dtypes. One that already is such is not copied.

#include <opyard/tensor/tensor.h>

#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {

/// The elements of `tensor` in this dtype, dense in this format.
Tensor staged_input(const Tensor& tensor, ScalarType dtype, MemoryFormat format = MemoryFormat::Contiguous);

/// Where to compute `out`, which may have any strides, in `dtype`. It is dense, with its dimensions in the
/// order of those of `out`, and so has the same strides if `out` is dense.
Tensor staged_result(const Tensor& out, ScalarType dtype);

/// Likewise, but dense in this format.
Tensor staged_result(const Tensor& out, ScalarType dtype, MemoryFormat format);

/// Completes `out` from what `staged_result` gave for it.
void unstage(const Tensor& out, const Tensor& staged);

/// Sets each element of `out`, which may have any strides.
void set_all(const Tensor& out, double value);

}  // namespace opyard::kernels::cpu
