#include "kernels/plans/order_statistics.h"

#include <opyard/kernel/check.h>

#include "kernels/plans/scans_and_sorts.h"

namespace opyard::kernels {

RankPlan plan_kthvalue(const Tensor& self, std::int64_t k, std::int64_t dim, bool keepdim) {
  RankPlan plan = plan_nanmedian(self, dim, keepdim);
  const std::int64_t length = self.dim() == 0 ? 1 : self.sizes()[plan.dim];
  OPYARD_CHECK(k >= 1 && k <= length,
               "'k' is {}, but must be from 1 to {}, the size of dimension {} of 'self'", k, length,
               plan.dim);
  plan.rank = k - 1;
  return plan;
}

RankPlan plan_nanmedian(const Tensor& self, std::int64_t dim, bool keepdim) {
  check_dtype("self", self.dtype(), dtypes::numeric);
  const MedianPlan median = plan_median(self, dim, keepdim);
  return {median.dim, std::nullopt, {median.results[0], median.results[1]}};
}

}  // namespace opyard::kernels
