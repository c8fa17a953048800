#pragma once

// Zeros for the gradients of every family.

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// With the dtype and the device of `like`.
Tensor zeros_of(IntList sizes, const Tensor& like);

}  // namespace opyard::autograd
