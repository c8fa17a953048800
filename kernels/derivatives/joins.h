#pragma once

// The gradients of joins and pads. A `model` is only measured, and may be on Meta.

#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

std::vector<Tensor> cat_gradients(const Tensor& grad, const std::vector<Tensor>& models, std::int64_t dim);
Tensor repeat_gradient(const Tensor& grad, const Tensor& model, IntList repeats);
Tensor pad_gradient(const Tensor& grad, IntList pad);

}  // namespace opyard::autograd
