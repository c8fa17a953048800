#pragma once

// The gradients of views. A `model` is only measured, and may be on Meta.

#include <opyard/tensor/tensor.h>

#include "layers/autograd/strided_gradient.h"  // IWYU pragma: export

namespace opyard::autograd {

Tensor permute_gradient(const Tensor& grad, IntList dims);
Tensor diagonal_gradient(const Tensor& grad, const Tensor& model, std::int64_t offset, std::int64_t dim1,
                         std::int64_t dim2);

}  // namespace opyard::autograd
