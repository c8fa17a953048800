#include "kernels/derivatives/activations.h"

#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/where.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/derivatives/arithmetic.h"

namespace opyard::autograd {

Tensor elu_gradient(const Tensor& grad, const Tensor& self, Scalar alpha, Scalar scale, Scalar input_scale) {
  const Tensor is_positive = self > 0;
  const Tensor slope = exp(masked_fill(self, is_positive, 0) * input_scale) * alpha * input_scale;
  return scaled(where(is_positive, grad, grad * slope), scale);
}

}  // namespace opyard::autograd
