#include "kernels/plans/scans_and_sorts.h"

#include <opyard/kernel/check.h>

#include "kernels/plans/reductions.h"

namespace opyard::kernels {

CumsumPlan plan_cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  CumsumPlan plan{checked_dim("dim", dim, self.dim()),
                  {self.sizes(), dtype.value_or(summed_dtype(self.dtype())), self.device()}};
  // PyTorch finds this out only when it has something to add.
  OPYARD_CHECK(dtype != ScalarType::Bool || self.dim() == 0 || self.numel() == 0, "'dtype' cannot be bool");
  plan.result.overwrites = Overwrites::FirstInput;
  return plan;
}

SortPlan plan_sort(const Tensor& self, std::int64_t dim, bool descending) {
  SortPlan plan{checked_dim("dim", dim, self.dim()), descending, {TensorSpec(self), TensorSpec(self)}};
  plan.results[1].dtype = ScalarType::Int64;
  return plan;
}

SortPlan plan_topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool largest) {
  const std::size_t index = checked_dim("dim", dim, self.dim());
  const std::int64_t length = self.dim() == 0 ? 1 : self.sizes()[index];
  OPYARD_CHECK(k >= 0 && k <= length,
               "'k' is {}, but must be from 0 to {}, the size of dimension {} of 'self'", k, length, index);
  Dims sizes(self.sizes());
  if (self.dim() > 0) sizes[index] = k;
  return {index, largest, {{sizes, self.dtype(), self.device()}, {sizes, ScalarType::Int64, self.device()}}};
}

MedianPlan plan_median(const Tensor& self, std::int64_t dim, bool keepdim) {
  const IndexedReducePlan choice = plan_indexed_extreme(Statistic::Min, self, dim, keepdim);
  return {checked_dim("dim", dim, self.dim()), {choice.results[0], choice.results[1]}};
}

}  // namespace opyard::kernels
