#include "kernels/derivatives/complex.h"

#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::autograd {

Tensor phase_gradient(const Tensor& grad, const Tensor& self) {
  if (!is_complex(self.dtype())) return zeros_like(grad);
  const Tensor is_zero = self == 0;
  return masked_fill(complex(zeros_like(grad), grad) / conj(masked_fill(self, is_zero, 1)), is_zero, 0);
}

}  // namespace opyard::autograd
