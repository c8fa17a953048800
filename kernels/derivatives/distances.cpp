#include "kernels/derivatives/distances.h"

#include <cmath>

#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"

namespace opyard::autograd {

std::tuple<Tensor, Tensor> euclidean_gradients(const Tensor& grad, const Tensor& x1, const Tensor& x2,
                                               const Tensor& result) {
  using kernels::composite::widened;
  const auto of_first = [](const Tensor& weights, const Tensor& first, const Tensor& second) {
    return first * sum(weights, {-1}, /*keepdim=*/true) - matmul(weights, widened(second));
  };
  const Tensor weights = widened(grad) / masked_fill(result, result == 0, HUGE_VAL);
  return {of_first(weights, x1, x2), of_first(transpose(weights, -1, -2), x2, x1)};
}

}  // namespace opyard::autograd
