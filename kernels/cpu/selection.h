#pragma once

// The two loops under all indexing by tensors: reading the elements that are picked, and writing them.

#include <cstdint>

#include "kernels/plans/selection.h"

namespace opyard::kernels::cpu {

/// Fills `out`, which has the shape of the selection, from `table`, which has its dtype.
void take(const Tensor& out, const Tensor& table, const Selection& selection);

/// Merges `values`, which lie `value_strides` apart, into `table`, whose elements do not overlap. Those that
/// meet do so in row-major order. The two have one dtype. Mean only adds.
void put(const Tensor& table, const Selection& selection, const Tensor& values, const Dims& value_strides,
         ScatterMode mode);

}  // namespace opyard::kernels::cpu
