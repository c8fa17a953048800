#include "kernels/plans/complex.h"

#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>

namespace opyard::kernels {

PointwisePlan<functors::Conj> plan_conjugate(const Tensor& self) {
  check_dtype("self", self.dtype(), dtypes::complex);
  return plan_pointwise<functors::Conj>({{"self", self}});
}

ScalarType paired_dtype(const Operand (&parts)[2]) {
  check_dtype(parts[0].name, parts[0].dtype(), ScalarType::Float32 | ScalarType::Float64);
  check_same_dtype(parts[0].name, *parts[0].tensor, parts[1].name, *parts[1].tensor);
  return promote(parts[0].dtype(), ScalarType::Complex64);
}

}  // namespace opyard::kernels
