#include "kernels/derivatives/transcendental.h"

#include <cmath>

#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/reciprocal.h>
#include <opyard/aten/ops/rsqrt.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::autograd {

Tensor asinh_slope(const Tensor& x) {
  const Tensor size = abs(detach(x));
  const Tensor scale = masked_fill(size, logical_or(size < 1, size == INFINITY), 1);
  const Tensor own = x / scale;
  return rsqrt(own * own + reciprocal(scale * scale)) / scale;
}

Tensor acosh_slope(const Tensor& x) {
  // As in PyTorch, a real number below -1 has the slope of its magnitude.
  const Tensor own = is_complex(x.dtype()) ? x : abs(x);
  return rsqrt(own - 1) * rsqrt(own + 1);
}

}  // namespace opyard::autograd
