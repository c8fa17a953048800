#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// It never divides, so it is right at zeros too, to every order.
Tensor cumprod_gradient(const Tensor& grad, const Tensor& self, std::int64_t dim);
Tensor logcumsumexp_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, std::int64_t dim);

}  // namespace opyard::autograd
