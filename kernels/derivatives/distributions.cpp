#include "kernels/derivatives/distributions.h"

#include <opyard/aten/ops/_standard_gamma_grad.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/to.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::autograd {

Tensor gamma_slope_by_shape(const Tensor& shape, const Tensor& sample) {
  const Tensor at = opyard::to(shape, ScalarType::Float64);
  const Tensor x = opyard::to(sample, ScalarType::Float64);
  const Tensor step = opyard::detach(at) * 0x1p-7;
  const auto rise = [&](const Tensor& by) {
    return opyard::_standard_gamma_grad(at + by, x) - opyard::_standard_gamma_grad(at - by, x);
  };
  return (rise(step) * 8 - rise(step * 2)) / (step * 12);
}

}  // namespace opyard::autograd
