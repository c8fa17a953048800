#include "kernels/plans/distances.h"

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

void check_distance_order(double p) { OPYARD_CHECK(p >= 0, "'p' must be 0 or more, but it is {}", p); }

}  // namespace

CdistPlan plan_cdist(const Tensor& x1, const Tensor& x2, double p, std::optional<std::int64_t> compute_mode) {
  check_dtype("x1", x1.dtype(), dtypes::floating);
  check_same_dtype("x1", x1, "x2", x2);
  OPYARD_CHECK(x1.dim() >= 2 && x2.dim() >= 2 && x1.size(-1) == x2.size(-1),
               "'x1' and 'x2' must be matrices with rows of one length, but have shapes {} and {}",
               x1.sizes(), x2.sizes());
  check_distance_order(p);
  OPYARD_CHECK(!compute_mode || (*compute_mode >= 0 && *compute_mode <= 2),
               "'compute_mode' must be 0, 1 or 2, but it is {}", *compute_mode);
  Dims sizes(x1.sizes().first(x1.sizes().size() - 2));
  OPYARD_CHECK(broadcast_with(sizes, x2.sizes().first(x2.sizes().size() - 2)),
               "'x1' and 'x2' have shapes {} and {}, whose leading dimensions do not broadcast", x1.sizes(),
               x2.sizes());
  sizes.push_back(x1.size(-2));
  sizes.push_back(x2.size(-2));
  check_size(sizes, x1.dtype());
  // As in PyTorch, mode 1 multiplies, mode 2 does not, and by default more than 25 rows do.
  const bool is_large = x1.size(-2) > 25 || x2.size(-2) > 25;
  return {
      p, p == 2 && compute_mode != 2 && (compute_mode == 1 || is_large), {sizes, x1.dtype(), x1.device()}};
}

CdistPlan plan_cdist_backward(const Tensor& grad_output, const Tensor& x1, const Tensor& x2, double p,
                              const Tensor& cdist) {
  CdistPlan plan = plan_cdist(x1, x2, p, std::nullopt);
  check_gradient("grad_output", grad_output, plan.result.sizes);
  check_gradient("cdist", cdist, plan.result.sizes);
  plan.result.sizes[plan.result.sizes.size() - 1] = x1.size(-1);
  return plan;
}

PdistPlan plan_pdist(const Tensor& self, double p) {
  check_dtype("self", self.dtype(), dtypes::floating);
  OPYARD_CHECK(self.dim() == 2, "'self' must be a matrix, but has shape {}", self.sizes());
  check_distance_order(p);
  const std::int64_t pairs = checked_sum(0, self.size(0), self.size(0) - 1) / 2;
  check_size({pairs}, self.dtype());
  return {p, {{pairs}, self.dtype(), self.device()}};
}

PdistPlan plan_pdist_backward(const Tensor& grad_output, const Tensor& self, double p, const Tensor& pdist) {
  PdistPlan plan = plan_pdist(self, p);
  check_gradient("grad_output", grad_output, plan.result.sizes);
  check_gradient("pdist", pdist, plan.result.sizes);
  plan.result.sizes.assign(self.sizes());
  return plan;
}

}  // namespace opyard::kernels
