#include "kernels/derivatives/views.h"

#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/diagonal.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/kernel/dims.h>

#include "kernels/derivatives/factories.h"

namespace opyard::autograd {

Tensor permute_gradient(const Tensor& grad, IntList dims) {
  Dims inverse(dims);
  for (std::int64_t place = 0; place < grad.dim(); ++place)
    inverse[(dims[place] + grad.dim()) % grad.dim()] = place;
  return permute(grad, inverse);
}

Tensor diagonal_gradient(const Tensor& grad, const Tensor& model, std::int64_t offset, std::int64_t dim1,
                         std::int64_t dim2) {
  Tensor gradient = zeros_of(model.sizes(), grad);
  copy_(diagonal(gradient, offset, dim1, dim2), grad);
  return gradient;
}

}  // namespace opyard::autograd
