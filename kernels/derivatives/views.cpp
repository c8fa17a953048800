#include "kernels/derivatives/views.h"

#include <opyard/aten/ops/permute.h>
#include <opyard/kernel/dims.h>

namespace opyard::autograd {

Tensor permute_gradient(const Tensor& grad, IntList dims) {
  Dims inverse(dims);
  for (std::int64_t place = 0; place < grad.dim(); ++place)
    inverse[(dims[place] + grad.dim()) % grad.dim()] = place;
  return permute(grad, inverse);
}

}  // namespace opyard::autograd
