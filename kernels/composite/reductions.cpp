// The reductions that are special cases of others, and the comparisons of whole tensors.

#include <limits>

#include <aten/kernels/reductions.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/all.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/le.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/var.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/reductions.h"

namespace opyard::kernels::composite {
namespace {

bool holds_everywhere(const Tensor& condition) { return opyard::item(opyard::all(condition)).to_bool(); }

void check_tolerance(std::string_view name, double tolerance) {
  OPYARD_CHECK(tolerance >= 0, "'{}' must be 0 or more, but is {}", name, tolerance);
}

Tensor as_float(const Tensor& tensor) {
  return is_floating_point(tensor.dtype()) || is_complex(tensor.dtype()) ? tensor : as(tensor, ScalarType::Float32);
}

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
  check_same_dtype("self", self, "other", other);
  check_tolerance("rtol", rtol);
  check_tolerance("atol", atol);

  Tensor close = opyard::eq(self, other);
  if (equal_nan)
    close = opyard::logical_or(close, opyard::logical_and(opyard::isnan(self), opyard::isnan(other)));
  // With no tolerance, integers that float32 cannot tell apart must still differ.
  if (rtol == 0 && atol == 0) return holds_everywhere(close);
  const Tensor reference = as_float(other);
  const Tensor distance = opyard::abs(opyard::sub(as_float(self), reference));
  const Tensor is_near = opyard::le(distance, opyard::add(opyard::abs(opyard::mul(reference, rtol)), atol));
  const Tensor is_finite = opyard::lt(distance, std::numeric_limits<double>::infinity());
  return holds_everywhere(opyard::logical_or(close, opyard::logical_and(is_near, is_finite)));
}

}  // namespace opyard::kernels::composite
