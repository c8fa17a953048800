#include "kernels/plans/linear_algebra.h"

#include <algorithm>

#include <opyard/tensor/memory.h>

#include "kernels/plans/element.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

void check_dims(std::string_view op, std::string_view name, const Tensor& tensor, std::int64_t ndim) {
  if (tensor.dim() != ndim) {
    refuse(op, "'{}' must be {}, but has shape {}", name,
           ndim == 2 ? "a matrix" : "a 3-dim batch of matrices", to_string(tensor.sizes()));
  }
}

/// The left factor is the argument `name`, and the right one is always `mat2`.
void check_factors(std::string_view op, std::string_view name, const Tensor& left, const Tensor& mat2,
                   std::int64_t ndim) {
  check_dims(op, name, left, ndim);
  check_dims(op, "mat2", mat2, ndim);
  if (left.size(-1) != mat2.size(-2)) {
    refuse(op,
           "'{0}' has shape {1} and 'mat2' has shape {2}, but 'mat2' needs a row for each column of '{0}'",
           name, to_string(left.sizes()), to_string(mat2.sizes()));
  }
  check_same_dtype(op, name, left, "mat2", mat2);
  // PyTorch refuses bool only once there is something to multiply.
  if (left.dtype() == ScalarType::Bool && left.numel() > 0 && mat2.numel() > 0) {
    refuse(op, "'{}' and 'mat2' must hold numbers, but they are bool", name);
  }
}

}  // namespace

IntList batch_of(const Tensor& tensor) {
  return tensor.sizes().first(std::max<std::int64_t>(tensor.dim() - 2, 0));
}

Tensor meta::mm(const Tensor& self, const Tensor& mat2) {
  check_factors("aten::mm", "self", self, mat2, 2);
  return make_tensor({self.size(0), mat2.size(1)}, self.dtype(), self.device());
}

Tensor meta::addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  constexpr std::string_view op = "aten::addmm";
  check_factors(op, "mat1", mat1, mat2, 2);
  check_same_dtype(op, "self", self, "mat1", mat1);
  const std::int64_t sizes[] = {mat1.size(0), mat2.size(1)};
  if (!broadcasts_to(self.sizes(), sizes)) {
    refuse(op, "'self' has shape {}, which does not broadcast to the product's shape, {}",
           to_string(self.sizes()), to_string(sizes));
  }
  if (mat1.numel() > 0 && mat2.numel() > 0) {
    if (!is_integer_one(beta)) check_fits(op, "beta", beta, computed_dtype(self.dtype()));
    if (!is_integer_one(alpha)) check_fits(op, "alpha", alpha, computed_dtype(self.dtype()));
  }
  return make_tensor(sizes, mat1.dtype(), mat1.device());
}

Tensor meta::bmm(const Tensor& self, const Tensor& mat2) {
  constexpr std::string_view op = "aten::bmm";
  check_factors(op, "self", self, mat2, 3);
  if (self.size(0) != mat2.size(0)) {
    refuse(op, "'self' holds {} matrices and 'mat2' holds {}, but they must hold as many. matmul broadcasts.",
           self.size(0), mat2.size(0));
  }
  return make_tensor({self.size(0), self.size(1), mat2.size(2)}, self.dtype(), self.device());
}

}  // namespace opyard::kernels
