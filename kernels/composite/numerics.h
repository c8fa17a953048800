#pragma once

// What the composite element-wise operators share with derivatives.

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// `x`, `x - 1/2` and so on, `count` in all, along a new last dimension.
Tensor half_steps_below(const Tensor& x, std::int64_t count);

}  // namespace opyard::kernels::composite
