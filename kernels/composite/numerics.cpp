// The element-wise operators that take a few passes of others.

#include "kernels/composite/numerics.h"

#include <cmath>
#include <limits>
#include <numbers>

#include <aten/kernels/aliases.h>
#include <aten/kernels/numerics.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/gt.h>
#include <opyard/aten/ops/isinf.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/le.h>
#include <opyard/aten/ops/lgamma.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/scalar_tensor.h>
#include <opyard/aten/ops/sign.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/logic.h"

namespace opyard::kernels::composite {
namespace {

Tensor as_inexact(const Tensor& x) {
  return is_floating_point(x.dtype()) || is_complex(x.dtype()) ? x : as(x, ScalarType::Float32);
}

/// The dtype in which `float_power` works.
ScalarType widest_dtype(const Operand& base, const Operand& exponent) {
  for (const Operand& operand : {base, exponent})
    check_dtype(operand.name, operand.dtype(), dtypes::standard | dtypes::complex);
  return is_complex(base.dtype()) || is_complex(exponent.dtype()) ? ScalarType::Complex128
                                                                  : ScalarType::Float64;
}

/// No element of an integer dtype needs to be read.
Tensor equals_infinity(const Tensor& x, double sign) {
  check_dtype("self", x.dtype(), dtypes::standard);
  if (is_floating_point(x.dtype())) return opyard::eq(x, sign * std::numeric_limits<double>::infinity());
  return opyard::zeros_like(x, {.dtype = ScalarType::Bool});
}

}  // namespace

Tensor is_positive_infinity(const Tensor& self) { return equals_infinity(self, 1); }

Tensor is_negative_infinity(const Tensor& self) { return equals_infinity(self, -1); }

Tensor is_finite(const Tensor& self) {
  if (is_complex(self.dtype()))
    return opyard::logical_not(opyard::logical_or(opyard::isnan(self), opyard::isinf(self)));
  if (!is_floating_point(self.dtype())) return opyard::ones_like(self, {.dtype = ScalarType::Bool});
  return opyard::lt(opyard::abs(opyard::detach(self)), std::numeric_limits<double>::infinity());
}

Tensor isclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  check_same_dtype("self", self, "other", other);
  OPYARD_CHECK(rtol >= 0, "'rtol' must be 0 or more, but is {}", rtol);
  OPYARD_CHECK(atol >= 0, "'atol' must be 0 or more, but is {}", atol);

  Tensor close = opyard::eq(self, other);
  if (equal_nan)
    close = opyard::logical_or(close, opyard::logical_and(opyard::isnan(self), opyard::isnan(other)));
  // With no tolerance, integers that float32 cannot tell apart must still differ.
  if (rtol == 0 && atol == 0) return close;
  const Tensor reference = as_inexact(other);
  const Tensor distance = opyard::abs(opyard::sub(as_inexact(self), reference));
  const Tensor is_near = opyard::le(distance, opyard::add(opyard::abs(opyard::mul(reference, rtol)), atol));
  const Tensor is_finite = opyard::lt(distance, std::numeric_limits<double>::infinity());
  return opyard::logical_or(close, opyard::logical_and(is_near, is_finite));
}

Tensor sgn(const Tensor& self) {
  check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  if (!is_complex(self.dtype())) return opyard::sign(self);
  const Tensor size = opyard::abs(self);
  return opyard::div(self, opyard::masked_fill(size, opyard::eq(size, 0), 1));
}

Tensor half_steps_below(const Tensor& x, std::int64_t count) {
  const Tensor steps = opyard::arange(count, {.dtype = computed_dtype(x.dtype()), .device = x.device()});
  return opyard::sub(opyard::unsqueeze(x, -1), steps, 0.5);
}

Tensor heaviside(const Tensor& self, const Tensor& values) {
  check_dtype("self", self.dtype(), dtypes::standard);
  check_same_dtype("self", self, "values", values);
  broadcast_sizes({{Operand("self", self), Operand("values", values)}});
  return opyard::where(opyard::eq(self, false), values, opyard::gt(self, false));
}

Tensor float_power(const Tensor& self, const Tensor& exponent) {
  const ScalarType dtype = widest_dtype({"self", self}, {"exponent", exponent});
  return opyard::pow(as(self, dtype), as(exponent, dtype));
}

Tensor float_power(const Tensor& self, Scalar exponent) {
  return opyard::pow(as(self, widest_dtype({"self", self}, {"exponent", exponent})), exponent);
}

Tensor float_power(Scalar self, const Tensor& exponent) {
  return opyard::pow(self, as(exponent, widest_dtype({"self", self}, {"exponent", exponent})));
}

Tensor mvlgamma(const Tensor& self, std::int64_t p) {
  check_dtype("self", self.dtype(), dtypes::numeric);
  OPYARD_CHECK(p >= 1, "'p' must be 1 or more, but it is {}", p);
  const Tensor x = as_inexact(self);
  const auto count = static_cast<double>(p);
  const Tensor total = opyard::sum(opyard::lgamma(half_steps_below(x, p)), {-1});
  return as(opyard::add(total, count * (count - 1) / 4 * std::log(std::numbers::pi)), x.dtype());
}

Tensor where_scalars(const Tensor& condition, Scalar self, Scalar other) {
  const Operand operands[] = {{"self", self}, {"other", other}};
  const TensorOptions options{.dtype = promoted_dtype(functors::Where::traits, operands),
                              .device = condition.device()};
  return opyard::where(condition, opyard::scalar_tensor(self, options),
                       opyard::scalar_tensor(other, options));
}

}  // namespace opyard::kernels::composite
