#include "kernels/cuda/linear_algebra.h"

#include "kernels/cuda/copies.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/plans/arithmetic.h"
#include "kernels/plans/linear_algebra.h"

namespace opyard::kernels::cuda {
namespace {

/// Whether the factor is 0 in the dtype that a product is computed in.
bool vanishes(Scalar factor, ScalarType dtype) {
  return is_floating_point(dtype) ? factor.to_double() == 0 : scalar_cast<std::int64_t>(factor) == 0;
}

Tensor completed(const Product& product) {
  const Tensor& out = product.out;
  if (out.numel() == 0) return out;
  if (product.left.numel() > 0 && !vanishes(product.alpha, out.dtype())) {
    (is_floating_point(out.dtype()) ? multiply_floats : multiply_integers)(product);
  } else if (vanishes(product.beta, out.dtype())) {
    fill_with(out, 0);
  } else {
    PointwisePlan<functors::Mul> scaling;
    scaling.describe(functors::Mul::traits, {{"self", out}});
    scaling.use<functors::Mul>({{"self", out}, {"beta", product.beta}});
    run(scaling, out);
  }
  return out;
}

}  // namespace

Tensor mm(const Tensor& self, const Tensor& mat2) {
  return completed({meta::mm(self, mat2), self, mat2, 1, 0});
}

Tensor bmm(const Tensor& self, const Tensor& mat2) {
  return completed({meta::bmm(self, mat2), self, mat2, 1, 0});
}

Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  const Tensor out = meta::addmm(self, mat1, mat2, beta, alpha);
  if (!vanishes(beta, out.dtype())) copy_converting(out, self);
  return completed({out, mat1, mat2, alpha, beta});
}

}  // namespace opyard::kernels::cuda
