#pragma once

// Products that only call other operators, through the dispatcher, so every layer sees their parts.

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor matmul(const Tensor& self, const Tensor& other);
Tensor linear(const Tensor& input, const Tensor& weight, OptionalTensor bias);

}  // namespace opyard::kernels::composite
