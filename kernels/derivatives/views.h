#pragma once

// The gradients of views.

#include <opyard/tensor/tensor.h>

#include "layers/autograd/strided_gradient.h"  // IWYU pragma: export

namespace opyard::autograd {

Tensor permute_gradient(const Tensor& grad, IntList dims);

}  // namespace opyard::autograd
