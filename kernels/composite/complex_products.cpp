// A product of complex matrices is one product of real ones, with just the multiplications that it needs.

#include <aten/kernels/linear_algebra.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/bmm.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/mT.h>
#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/mv.h>
#include <opyard/aten/ops/neg.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/unflatten.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view_as_complex.h>
#include <opyard/aten/ops/view_as_real.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/kernel/check.h>

#include "kernels/plans/linear_algebra.h"

namespace opyard::kernels::composite {
namespace {

/// Each row as twice as many real numbers.
Tensor as_real_rows(const Tensor& matrices) { return opyard::flatten(opyard::view_as_real(matrices), -2); }

Tensor as_complex_rows(const Tensor& matrices) {
  return opyard::view_as_complex(opyard::unflatten(matrices, -1, {matrices.size(-1) / 2, 2}));
}

Tensor times_i(const Tensor& z) { return opyard::complex(opyard::neg(opyard::imag(z)), opyard::real(z)); }

/// One factor is read as it is, and the smaller one is laid out to suit it.
Tensor product_by_rows(const Tensor& left, const Tensor& right) {
  const auto multiply = [](const Tensor& a, const Tensor& b) {
    return as_complex_rows(a.dim() == 2 ? opyard::mm(a, b) : opyard::bmm(a, b));
  };
  const std::int64_t rows = left.size(-2);
  if (rows >= right.size(-1)) {
    // A real part of `left` meets a row of `right`, and an imaginary part i times that row.
    const Tensor both = opyard::flatten(opyard::stack({right, times_i(right)}, -2), -3, -2);
    return make_alias(multiply(as_real_rows(left), as_real_rows(both)));
  }
  const Tensor halves =
      multiply(opyard::cat({opyard::real(left), opyard::imag(left)}, -2), as_real_rows(right));
  return opyard::add(opyard::slice(halves, -2, 0, rows), times_i(opyard::slice(halves, -2, rows)));
}

Tensor complex_product(const Tensor& left, const Tensor& right) {
  // Only the CPU has a kernel for `mv`. Elsewhere it would come back here.
  if (left.dim() == 2 && left.device().is_cpu() && left.size(1) >= 1024 && right.size(1) == 1)
    return make_alias(opyard::unsqueeze(opyard::mv(left, opyard::squeeze(right, 1)), 1));
  if (left.size(-2) == 1 && right.size(-1) == 1)
    return opyard::sum(opyard::mul(left, opyard::mT(right)), {-1}, /*keepdim=*/true);
  // A larger factor that is column-major would have to be copied, but its transpose need not.
  const Tensor& larger = left.size(-2) >= right.size(-1) ? left : right;
  if (larger.stride(-1) == 1 || larger.stride(-2) != 1 || left.size(-2) == right.size(-1))
    return product_by_rows(left, right);
  const Tensor product = opyard::mT(product_by_rows(opyard::mT(right), opyard::mT(left)));
  return opyard::clone(product, MemoryFormat::Contiguous);
}

Tensor scaled_term(const Tensor& term, Scalar factor) {
  return factor.to_complex() == Complex<double>(1, 0) ? term : opyard::mul(term, factor);
}

}  // namespace

Tensor complex_mm(const Tensor& self, const Tensor& mat2) {
  plan_mm(self, mat2);
  return complex_product(self, mat2);
}

Tensor complex_bmm(const Tensor& self, const Tensor& mat2) {
  plan_bmm(self, mat2);
  return complex_product(self, mat2);
}

Tensor complex_addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  const ProductPlan plan = plan_addmm(self, mat1, mat2, beta, alpha);
  OPYARD_CHECK(is_complex(self.dtype()), "'alpha' or 'beta' is complex, but the tensors are {}",
               self.dtype());
  Tensor sum = alpha.to_bool() ? scaled_term(complex_product(mat1, mat2), alpha)
                               : opyard::zero_(plan.result.allocate());
  if (beta.to_bool()) opyard::add_(sum, scaled_term(self, beta));
  return sum;
}

}  // namespace opyard::kernels::composite
