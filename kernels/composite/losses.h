#pragma once

#include <cstdint>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor mse_loss(const Tensor& self, const Tensor& target, std::int64_t reduction);
Tensor nll_loss(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                std::int64_t ignore_index);
Tensor cross_entropy_loss(const Tensor& self, const Tensor& target, OptionalTensor weight,
                          std::int64_t reduction, std::int64_t ignore_index, double label_smoothing);

std::tuple<Tensor, Tensor> nll_loss_forward(const Tensor& self, const Tensor& target, OptionalTensor weight,
                                            std::int64_t reduction, std::int64_t ignore_index);
Tensor nll_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         OptionalTensor weight, std::int64_t reduction, std::int64_t ignore_index,
                         const Tensor& total_weight);
Tensor mse_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         std::int64_t reduction);

}  // namespace opyard::kernels::composite
