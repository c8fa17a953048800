#pragma once

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// `self` in `out_dtype`. Refuses a dtype that its product with `mat2` cannot have.
Tensor left_factor(const Tensor& self, const Tensor& mat2, ScalarType out_dtype);

}  // namespace opyard::kernels::composite
