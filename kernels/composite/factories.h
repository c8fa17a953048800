#pragma once

// For the composite kernels that make tensors.

#include <string_view>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

#include "kernels/plans/factories.h"

namespace opyard::kernels::composite {

/// `result`, once it is filled with `value`, the argument `name`.
Tensor filled(Tensor result, std::string_view name, Scalar value);

}  // namespace opyard::kernels::composite
