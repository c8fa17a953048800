#include "kernels/derivatives/logic.h"

#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/to.h>

namespace opyard::autograd {

Tensor only_where(const Tensor& mask, const Tensor& grad) { return except_where(logical_not(mask), grad); }

Tensor except_where(const Tensor& mask, const Tensor& grad) {
  const bool fits = mask.dtype() == ScalarType::Bool && mask.device() == grad.device();
  return masked_fill(grad, fits ? mask : to(mask, grad.device(), ScalarType::Bool), 0);
}

}  // namespace opyard::autograd
