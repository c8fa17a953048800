// `mm` and `addmm` on a backend that has only `bmm`.

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/bmm.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zeros.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/linear_algebra.h"

namespace opyard::kernels::composite {

void run(const ProductPlan& /*plan*/, const Tensor& self, const Tensor& mat2, const Tensor& out) {
  opyard::copy_(out,
                opyard::select(opyard::bmm(opyard::unsqueeze(self, 0), opyard::unsqueeze(mat2, 0)), 0, 0));
}

void run(const ProductPlan& plan, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
         const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType dtype = computed_dtype(out.dtype());
  // A factor counts as an element of the dtype would.
  const auto scaled = [&](const Tensor& tensor, Scalar factor) {
    if (factor == 1) return tensor;
    return opyard::mul(
        tensor, visit_dtype(dtype, [&]<class T>() -> Scalar { return scalar_cast<Computed<T>>(factor); }));
  };
  // With a factor of 0, not even a NaN of its term counts.
  const Tensor sum = plan.alpha == 0 || mat1.size(1) == 0
                         ? opyard::zeros({}, {.dtype = dtype, .device = out.device()})
                         : scaled(opyard::mm(widened(mat1), widened(mat2)), plan.alpha);
  opyard::copy_(out, plan.beta == 0 ? sum : opyard::add(sum, scaled(widened(self), plan.beta)));
}

}  // namespace opyard::kernels::composite
