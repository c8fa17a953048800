// The products with vectors and the sums of products, from matrix products and element-wise operators.

#include "kernels/composite/products.h"

#include <aten/kernels/products.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/addmm.h>
#include <opyard/aten/ops/bmm.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/diagonal.h>
#include <opyard/aten/ops/dot.h>
#include <opyard/aten/ops/linalg_cross.h>
#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/roll.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/promotion.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/products.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// A factor as a product of `dtype` takes it: truncated for integers.
Scalar factor_in(ScalarType dtype, Scalar factor) {
  if (dtype == ScalarType::Bool) return factor.to_bool();
  return dtypes::integral.contains(dtype) ? Scalar(scalar_cast<std::int64_t>(factor)) : factor;
}

Tensor times_factor(const Tensor& tensor, Scalar factor) {
  return factor.to_complex() == Complex<double>(1, 0) ? tensor : opyard::mul(tensor, factor);
}

void check_addr_factor(std::string_view name, Scalar factor, ScalarType dtype) {
  OPYARD_CHECK(is_complex(dtype) || !factor.is_complex(), "'{}' is complex, but the tensors are {}", name,
               dtype);
  OPYARD_CHECK(is_complex(dtype) || is_floating_point(dtype) || !factor.is_float(),
               "'{}' is {}, but must be a whole number for tensors of {}", name, factor, dtype);
  if (dtype != ScalarType::Bool) check_fits(name, factor, computed_dtype(dtype));
}

}  // namespace

Tensor dot(const Tensor& self, const Tensor& tensor) {
  plan_dot("tensor", self, tensor);
  return opyard::view(opyard::mm(opyard::unsqueeze(self, 0), opyard::unsqueeze(tensor, 1)), IntList());
}

Tensor vdot(const Tensor& self, const Tensor& other) {
  plan_vdot(self, other);
  return opyard::dot(opyard::conj(self), other);
}

Tensor mv(const Tensor& self, const Tensor& vec) {
  const ProductPlan plan = plan_mv(self, vec);
  return opyard::view(opyard::mm(self, opyard::unsqueeze(vec, 1)), plan.result.sizes);
}

Tensor addmv(const Tensor& self, const Tensor& mat, const Tensor& vec, Scalar beta, Scalar alpha) {
  const ProductPlan plan = plan_addmv(self, mat, vec, beta, alpha);
  return opyard::view(opyard::addmm(opyard::unsqueeze(self, -1), mat, opyard::unsqueeze(vec, 1), beta, alpha),
                      plan.result.sizes);
}

Tensor baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) {
  const TensorSpec result = plan_baddbmm(self, batch1, batch2, beta, alpha).result;
  const ScalarType dtype = computed_dtype(result.dtype);
  alpha = factor_in(dtype, alpha);
  beta = factor_in(dtype, beta);
  Tensor sums = !alpha.to_bool() || batch1.numel() == 0
                    ? opyard::zeros(result.sizes, {dtype, result.device})
                    : times_factor(opyard::bmm(widened(batch1), widened(batch2)), alpha);
  if (beta.to_bool()) sums = opyard::add(sums, times_factor(widened(self), beta));
  return packed(sums, result.sizes, result.dtype);
}

Tensor addbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) {
  check_batch_factors(batch1, batch2);
  check_same_dtype("self", self, "batch1", batch1);
  check_addend(self, {batch1.size(1), batch2.size(2)});
  // Side by side and one below the other, the matrices make a single product.
  const std::int64_t depth = count_of({batch1.size(0), batch1.size(2)});
  return opyard::addmm(self, opyard::reshape(opyard::transpose(batch1, 0, 1), {batch1.size(1), depth}),
                       opyard::reshape(batch2, {depth, batch2.size(2)}), beta, alpha);
}

Tensor outer_column(const Tensor& self, const Tensor& vec2) {
  check_vector("self", self);
  check_vector("vec2", vec2);
  return opyard::unsqueeze(self, 1);
}

Tensor outer(const Tensor& self, const Tensor& vec2) { return opyard::mul(outer_column(self, vec2), vec2); }

Tensor addr(const Tensor& self, const Tensor& vec1, const Tensor& vec2, Scalar beta, Scalar alpha) {
  check_vector("vec1", vec1);
  check_vector("vec2", vec2);
  check_addend(self, {vec1.size(0), vec2.size(0)});
  const ScalarType dtype = promote(self.dtype(), promote(vec1.dtype(), vec2.dtype()));
  check_addr_factor("beta", beta, dtype);
  check_addr_factor("alpha", alpha, dtype);
  const ScalarType wide = computed_dtype(dtype);
  const Tensor scaled = times_factor(as(vec1, wide), factor_in(wide, alpha));
  const bool is_column_major =
      self.dim() == 2 && self.stride(0) == 1 && self.stride(1) > 1 && self.size(0) > 1 && self.size(1) > 1;
  const Tensor products =
      is_column_major
          ? make_alias(opyard::transpose(opyard::mul(scaled, opyard::unsqueeze(as(vec2, wide), 1)), 0, 1))
          : opyard::mul(opyard::unsqueeze(scaled, 1), as(vec2, wide));
  if (beta.to_bool()) opyard::add_(products, as(self, wide), factor_in(wide, beta));
  return as(products, dtype);
}

Tensor linalg_cross(const Tensor& self, const Tensor& other, std::int64_t dim) {
  const TensorSpec result = plan_cross(self, other, dim).result;
  const Tensor a = widened(self);
  const Tensor b = widened(other);
  const auto next = [&](const Tensor& vectors) { return opyard::roll(vectors, {-1}, {dim}); };
  return packed(next(opyard::sub(opyard::mul(a, next(b)), opyard::mul(next(a), b))), result.sizes,
                result.dtype);
}

Tensor cross(const Tensor& self, const Tensor& other, std::optional<std::int64_t> dim) {
  if (!dim) {
    const IntList sizes = self.sizes();
    dim = std::ranges::find(sizes, 3) - sizes.begin();
    OPYARD_CHECK(*dim < self.dim(), "'self' has shape {}, but needs a dimension of size 3", sizes);
  }
  plan_cross(self, other, *dim);
  return opyard::linalg_cross(self, other, *dim);
}

Tensor trace(const Tensor& self) {
  check_matrix("self", self);
  return opyard::sum(opyard::diagonal(self));
}

Tensor trace_backward(const Tensor& grad, IntList sizes) {
  check_shape("grad", grad, IntList());
  OPYARD_CHECK(sizes.size() == 2, "'sizes' must be the shape of a matrix, but is {}", sizes);
  Tensor matrix = opyard::zeros(sizes, {grad.dtype(), grad.device()});
  opyard::copy_(opyard::diagonal(matrix), grad);
  return matrix;
}

}  // namespace opyard::kernels::composite
