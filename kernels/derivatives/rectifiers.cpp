#include "kernels/derivatives/rectifiers.h"

#include <opyard/aten/ops/sigmoid.h>
#include <opyard/aten/ops/sigmoid_backward.h>
#include <opyard/aten/ops/softplus.h>
#include <opyard/aten/ops/tanh.h>
#include <opyard/aten/ops/tanh_backward.h>
#include <opyard/aten/ops/to.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/derivatives/logic.h"

namespace opyard::autograd {

Tensor softplus_curvature(const Tensor& factor, const Tensor& self, Scalar beta, Scalar threshold) {
  const Tensor scaled = to(self, factor.dtype()) * beta;
  return only_where(scaled < threshold, sigmoid_backward(factor, sigmoid(scaled)) * beta);
}

Tensor mish_curvature(const Tensor& factor, const Tensor& self) {
  const Tensor x = to(self, factor.dtype());
  const Tensor gate = tanh(softplus(x));
  const Tensor slope = sigmoid(x);
  return tanh_backward(factor * slope * (2 + x * (1 - slope * (1 + 2 * gate))), gate);
}

}  // namespace opyard::autograd
