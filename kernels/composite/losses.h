#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor mse_loss(const Tensor& self, const Tensor& target, std::int64_t reduction);
Tensor nll_loss(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                std::int64_t ignore_index);
Tensor cross_entropy_loss(const Tensor& self, const Tensor& target, OptionalTensor weight,
                          std::int64_t reduction, std::int64_t ignore_index, double label_smoothing);

}  // namespace opyard::kernels::composite
