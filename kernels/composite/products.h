#pragma once

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// `self` as the column that `outer` multiplies by `vec2`, once both are checked.
Tensor outer_column(const Tensor& self, const Tensor& vec2);

}  // namespace opyard::kernels::composite
