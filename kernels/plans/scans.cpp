#include "kernels/plans/scans.h"

#include <opyard/kernel/check.h>

#include "kernels/plans/scans_and_sorts.h"

namespace opyard::kernels {

CumprodPlan plan_cumprod(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  if (dtype) check_dtype("dtype", *dtype, dtypes::standard | dtypes::complex);
  const CumsumPlan sums = plan_cumsum(self, dim, dtype);
  return {sums.dim, sums.result};
}

LogcumsumexpPlan plan_logcumsumexp(const Tensor& self, std::int64_t dim) {
  check_dtype("self", self.dtype(), dtypes::floating);
  return {checked_dim("dim", dim, self.dim()), {self.sizes(), self.dtype(), self.device()}};
}

RunningExtremePlan plan_running_extreme(bool largest, const Tensor& self, std::int64_t dim) {
  check_dtype("self", self.dtype(), dtypes::standard);
  return {checked_dim("dim", dim, self.dim()),
          largest,
          {{self.sizes(), self.dtype(), self.device()}, {self.sizes(), ScalarType::Int64, self.device()}}};
}

}  // namespace opyard::kernels
