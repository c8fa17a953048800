#include "kernels/derivatives/linear_algebra.h"

#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/t.h>

namespace opyard::autograd {

Tensor mm_like(const Tensor& model, const Tensor& a, const Tensor& b) {
  return model.stride(0) == 1 && !model.is_contiguous() ? t(mm(t(b), t(a))) : mm(a, b);
}

}  // namespace opyard::autograd
