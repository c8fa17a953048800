// The rarer element-wise operators of complex numbers, which have no loop of their own.

#include <numbers>

#include <aten/kernels/numerics.h>
#include <aten/kernels/special.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/exp2.h>
#include <opyard/aten/ops/isinf.h>
#include <opyard/aten/ops/log1p.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/nan_to_num.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/sin.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/view_as_complex.h>
#include <opyard/aten/ops/view_as_real.h>
#include <opyard/aten/ops/where.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/elementwise.h"

namespace opyard::kernels::composite {
namespace {

/// Refuses shapes that do not broadcast, under the names of the arguments.
ScalarType common_complex_dtype(const Tensor& self, const Tensor& other) {
  const Operand operands[] = {{"self", self}, {"other", other}};
  broadcast_sizes(operands);
  return promoted_dtype(traits::any_dtype | traits::complexes, operands);
}

}  // namespace

Tensor complex_nan_to_num(const Tensor& self, std::optional<double> nan, std::optional<double> posinf,
                          std::optional<double> neginf) {
  return make_alias(
      opyard::view_as_complex(opyard::nan_to_num(opyard::view_as_real(self), nan, posinf, neginf)));
}

Tensor complex_logaddexp(const Tensor& self, const Tensor& other) {
  const ScalarType dtype = common_complex_dtype(self, other);
  const Tensor a = as(self, dtype);
  const Tensor b = as(other, dtype);
  const Tensor is_less = opyard::lt(opyard::real(a), opyard::real(b));
  const Tensor larger = opyard::where(is_less, b, a);
  const Tensor excess = opyard::log1p(opyard::exp(opyard::sub(opyard::where(is_less, a, b), larger)));
  // Equal infinities have no difference.
  return opyard::where(opyard::isinf(opyard::real(larger)), larger, opyard::add(larger, excess));
}

Tensor complex_sinc(const Tensor& self) {
  const Tensor angle = opyard::mul(self, std::numbers::pi);
  return opyard::masked_fill_(opyard::div(opyard::sin(angle), angle), opyard::eq(self, 0), 1);
}

Tensor complex_ldexp(const Tensor& self, const Tensor& other) {
  const ScalarType dtype = common_complex_dtype(self, other);
  return opyard::mul(as(self, dtype),
                     opyard::exp2(as(other, is_complex(other.dtype()) ? dtype : real_dtype(dtype))));
}

}  // namespace opyard::kernels::composite
