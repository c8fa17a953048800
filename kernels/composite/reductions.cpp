// The reductions that are special cases of others, and the comparisons of whole tensors.

#include <aten/kernels/reductions.h>
#include <opyard/aten/ops/all.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/isclose.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/var.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/reductions.h"

namespace opyard::kernels::composite {
namespace {

bool holds_everywhere(const Tensor& condition) { return opyard::item(opyard::all(condition)).to_bool(); }

}  // namespace

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype) {
  return opyard::sum(self, OptionalIntList(), false, dtype);
}

Tensor mean(const Tensor& self, std::optional<ScalarType> dtype) {
  return opyard::mean(self, OptionalIntList(), false, dtype);
}

Tensor var(const Tensor& self, std::optional<IntList> dim, bool unbiased, bool keepdim) {
  return opyard::var(self, dim, Scalar(unbiased ? 1 : 0), keepdim);
}

Tensor deviation(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                 bool keepdim) {
  check_dtype("self", self.dtype(), dtypes::floating | dtypes::complex);
  if (is_complex(self.dtype())) return complex_std(self, dim, correction, keepdim);
  const IntList dims = dim.value_or(IntList());
  checked_dims("dim", dims, self.dim());
  const Tensor x = widened(self);
  const Tensor scale = needs_scale(self) ? unit_scale(x, dims, 0) : Tensor();
  const Tensor variance = opyard::var(scale.defined() ? opyard::mul(x, scale) : x, dim, correction, keepdim);
  // The root has no slope at 0, where the gradient is taken as 0.
  const Tensor is_zero = opyard::eq(variance, 0);
  const Tensor root =
      opyard::masked_fill(opyard::sqrt(opyard::masked_fill(variance, is_zero, 1)), is_zero, 0);
  if (!scale.defined()) return as(root, self.dtype());
  return as(opyard::div(root, keepdim ? scale : opyard::amax(scale, dims)), self.dtype());
}

Tensor max(const Tensor& self) {
  check_has_elements(self);
  return opyard::amax(self);
}

Tensor min(const Tensor& self) {
  check_has_elements(self);
  return opyard::amin(self);
}

Tensor any(const Tensor& self) { return opyard::any(self, OptionalIntList()); }

Tensor any_dim(const Tensor& self, std::int64_t dim, bool keepdim) {
  return opyard::any(self, OptionalIntList{dim}, keepdim);
}

Tensor all(const Tensor& self) { return opyard::all(self, OptionalIntList()); }

Tensor all_dim(const Tensor& self, std::int64_t dim, bool keepdim) {
  return opyard::all(self, OptionalIntList{dim}, keepdim);
}

bool equal(const Tensor& self, const Tensor& other) {
  return self.sizes() == other.sizes() && holds_everywhere(opyard::eq(self, other));
}

bool allclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  return holds_everywhere(opyard::isclose(self, other, rtol, atol, equal_nan));
}

}  // namespace opyard::kernels::composite
