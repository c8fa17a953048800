#include "kernels/plans/linear_algebra.h"

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

void check_dims(std::string_view name, const Tensor& tensor, std::int64_t ndim) {
  OPYARD_CHECK(tensor.dim() == ndim, "'{}' must be {}, but has shape {}", name,
               ndim == 2 ? "a matrix" : "a 3-dim batch of matrices", tensor.sizes());
}

/// The left factor is the argument `name`, and the right one is always `mat2`.
void check_factors(std::string_view name, const Tensor& left, const Tensor& mat2, std::int64_t ndim) {
  check_dims(name, left, ndim);
  check_dims("mat2", mat2, ndim);
  OPYARD_CHECK(
      left.size(-1) == mat2.size(-2),
      "'{0}' has shape {1} and 'mat2' has shape {2}, but 'mat2' needs a row for each column of '{0}'", name,
      left.sizes(), mat2.sizes());
  check_same_dtype(name, left, "mat2", mat2);
  // PyTorch refuses bool only once there is something to multiply.
  if (left.dtype() == ScalarType::Bool && left.numel() > 0 && mat2.numel() > 0) {
    OPYARD_FAIL("'{}' and 'mat2' must hold numbers, but they are bool", name);
  }
}

}  // namespace

IntList batch_of(const Tensor& tensor) {
  return tensor.sizes().first(std::max<std::int64_t>(tensor.dim() - 2, 0));
}

Tensor meta::mm(const Tensor& self, const Tensor& mat2) {
  check_factors("self", self, mat2, 2);
  return make_tensor({self.size(0), mat2.size(1)}, self.dtype(), self.device());
}

Tensor meta::addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  check_factors("mat1", mat1, mat2, 2);
  check_same_dtype("self", self, "mat1", mat1);
  const std::int64_t sizes[] = {mat1.size(0), mat2.size(1)};
  OPYARD_CHECK(broadcasts_to(self.sizes(), sizes),
               "'self' has shape {}, which does not broadcast to the product's shape, {}", self.sizes(),
               sizes);
  if (mat1.numel() > 0 && mat2.numel() > 0) {
    if (!is_integer_one(beta)) check_fits("beta", beta, computed_dtype(self.dtype()));
    if (!is_integer_one(alpha)) check_fits("alpha", alpha, computed_dtype(self.dtype()));
  }
  return make_tensor(sizes, mat1.dtype(), mat1.device());
}

Tensor meta::bmm(const Tensor& self, const Tensor& mat2) {
  check_factors("self", self, mat2, 3);
  OPYARD_CHECK(self.size(0) == mat2.size(0),
               "'self' holds {} matrices and 'mat2' holds {}, but they must hold as many. matmul broadcasts.",
               self.size(0), mat2.size(0));
  return make_tensor({self.size(0), self.size(1), mat2.size(2)}, self.dtype(), self.device());
}

}  // namespace opyard::kernels
