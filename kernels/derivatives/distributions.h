#pragma once

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// The derivative of `_standard_gamma_grad` for its shape. It has no closed form, so this is a central
/// difference of the fourth order, in float64.
Tensor gamma_slope_by_shape(const Tensor& shape, const Tensor& sample);

}  // namespace opyard::autograd
