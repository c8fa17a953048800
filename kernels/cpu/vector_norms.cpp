// The common vector norms and `nansum`, each in one pass of the driver of reductions.

#include "kernels/plans/vector_norms.h"

#include <limits>

#include <aten/kernels/statistics.h>
#include <aten/kernels/vector_norms.h>

#include "kernels/cpu/reductions.h"

namespace opyard::kernels::cpu {

Tensor vector_norm(const Tensor& self, Scalar ord, std::optional<IntList> dim, bool keepdim,
                   std::optional<ScalarType> dtype) {
  ReducePlan plan = plan_vector_norm(self, ord, dim, keepdim, dtype);
  const double order = ord.to_double();
  const bool picks = order == std::numeric_limits<double>::infinity();
  if (!dtypes::floating.contains(self.dtype()) || (order != 1 && order != 2 && !picks))
    return composite::vector_norm(self, ord, dim, keepdim, dtype);
  if (picks) plan.reduction.statistic = Statistic::Max;
  plan.reduction.takes_root = order == 2;
  return reduced_terms(plan, order == 2 ? Term::Square : Term::Magnitude, self);
}

Tensor nansum(const Tensor& self, std::optional<IntList> dim, bool keepdim, std::optional<ScalarType> dtype) {
  if (!dtypes::floating.contains(self.dtype()) || !dtypes::floating.contains(dtype.value_or(self.dtype())))
    return composite::nansum(self, dim, keepdim, dtype);
  return reduced_terms(plan_total(Statistic::Sum, self, dim, keepdim, dtype), Term::Number, self);
}

}  // namespace opyard::kernels::cpu
