#pragma once

// The CPU's work with masks.

#include "kernels/plans/indexing.h"

namespace opyard::kernels {
namespace cpu {

Tensor nonzero(const Tensor& self);

/// Sets the elements of `out` where `mask`, which has its shape, is true to the one element of `value`.
void fill_masked(const Tensor& out, const Tensor& mask, const Tensor& value);

}  // namespace cpu

/// For the plan of `index` in this library. The CUDA plugin has its own.
constexpr FindPositions find_positions = cpu::nonzero;

}  // namespace opyard::kernels
