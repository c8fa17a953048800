#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// That of `binary_cross_entropy` for each of its terms, before they are weighted.
Tensor loss_term_gradient(const Tensor& grad, const Tensor& self, std::int64_t reduction);

Tensor cross_entropy_target_gradient(const Tensor& grad, const Tensor& self, OptionalTensor weight,
                                     std::int64_t reduction);

/// That of `multilabel_margin_loss_backward` for `grad_output`.
Tensor multilabel_factor_gradient(const Tensor& grad, const Tensor& grad_output, const Tensor& self,
                                  const Tensor& target, std::int64_t reduction, const Tensor& is_target);

}  // namespace opyard::autograd
