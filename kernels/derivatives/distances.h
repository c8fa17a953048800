#pragma once

#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// Those of the two arguments of `_euclidean_dist`, from matrix products. A distance of 0 gives none.
std::tuple<Tensor, Tensor> euclidean_gradients(const Tensor& grad, const Tensor& x1, const Tensor& x2,
                                               const Tensor& result);

}  // namespace opyard::autograd
