#include "kernels/cuda/linear_algebra.h"

#include <opyard/kernel/overlap.h>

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

}  // namespace

void run(const ProductPlan& plan, const Tensor& self, const Tensor& mat2, const Tensor& out) {
  if (out.numel() == 0) return;
  if (self.numel() > 0 && !vanishes(plan.alpha, out.dtype())) {
    (is_floating_point(out.dtype()) ? multiply_floats
                                    : multiply_integers)({out, self, mat2, plan.alpha, plan.beta});
  } else if (vanishes(plan.beta, out.dtype())) {
    fill_with(out, 0);
  } else {
    PointwisePlan<functors::Mul> scaling;
    scaling.describe(functors::Mul::traits, {{"self", out}});
    scaling.use<functors::Mul>({{"self", out}, {"beta", plan.beta}});
    run(scaling, out);
  }
}

void run(const ProductPlan& plan, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
         const Tensor& out) {
  // A factor on another device must be refused before `out` is written.
  for (const Tensor* factor : {&mat1, &mat2}) {
    if (factor->numel() > 0 && out.numel() > 0) device_data(*factor);
  }
  if (!vanishes(plan.beta, out.dtype()) && !are_same_elements(out, self)) copy_converting(out, self);
  run(plan, mat1, mat2, out);
}

}  // namespace opyard::kernels::cuda
