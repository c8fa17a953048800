#include "kernels/derivatives/factories.h"

#include <opyard/aten/ops/zeros.h>

namespace opyard::autograd {

Tensor zeros_of(IntList sizes, const Tensor& like) {
  return zeros(sizes, {.dtype = like.dtype(), .device = like.device()});
}

}  // namespace opyard::autograd
