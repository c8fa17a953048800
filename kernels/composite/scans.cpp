// Scans from element-wise operators, for the backends that have no kernel for them.

#include "kernels/composite/scans.h"

#include <aten/kernels/scans.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/logaddexp.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/scans.h"

namespace opyard::kernels::composite {
namespace {

ScanItems sliced_items(ScanItems items, std::int64_t dim, std::int64_t start, std::int64_t end,
                       std::int64_t step) {
  for (Tensor& item : items) item = opyard::slice(item, dim, start, end, step);
  return items;
}

/// `first`, and then the slices of `odd` and `even` in turn. `odd` may have one more.
Tensor interleaved_slices(const Tensor& first, const Tensor& odd, const Tensor& even, std::int64_t dim) {
  const std::int64_t count = even.size(dim);
  const Tensor pairs = opyard::stack({opyard::slice(odd, dim, 0, count), even}, dim + 1);
  return opyard::cat({first, opyard::flatten(pairs, dim, dim + 1), opyard::slice(odd, dim, count)}, dim);
}

Tensor finished_scan(const Tensor& scanned, ScalarType dtype) {
  return opyard::to(scanned, dtype, false, /*copy=*/true, MemoryFormat::Contiguous);
}

ScanItems product_of_items(const ScanItems& earlier, const ScanItems& later) {
  return {earlier[0] * later[0]};
}

ScanItems log_sum_of_items(const ScanItems& earlier, const ScanItems& later) {
  return {opyard::logaddexp(earlier[0], later[0])};
}

template <bool largest>
ScanItems leader_of_items(const ScanItems& earlier, const ScanItems& later) {
  const Tensor wins =
      opyard::logical_or(largest ? later[0] >= earlier[0] : later[0] <= earlier[0], opyard::isnan(later[0]));
  return {opyard::where(wins, later[0], earlier[0]), opyard::where(wins, later[1], earlier[1])};
}

std::tuple<Tensor, Tensor> running_leaders(bool largest, const Tensor& self, std::int64_t dim) {
  const auto along = static_cast<std::int64_t>(plan_running_extreme(largest, self, dim).dim);
  Dims sizes(self.sizes().size(), 1);
  const std::int64_t length = self.dim() == 0 ? 1 : (sizes[along] = self.size(along));
  const Tensor positions = opyard::view(opyard::arange(length, {ScalarType::Int64, self.device()}), sizes);
  const ScanItems leaders = associative_scan({self, opyard::expand(positions, self.sizes())}, along,
                                             largest ? leader_of_items<true> : leader_of_items<false>);
  return {finished_scan(leaders[0], self.dtype()), finished_scan(leaders[1], ScalarType::Int64)};
}

}  // namespace

ScanItems associative_scan(const ScanItems& items, std::int64_t dim,
                           ScanItems (*combine)(const ScanItems& earlier, const ScanItems& later)) {
  if (items[0].dim() == 0 || items[0].numel() == 0 || items[0].size(dim) == 1) return items;
  const std::int64_t length = items[0].size(dim);
  // The scan of the pairs gives the results at odd positions, and each of those the next.
  const ScanItems pairs =
      combine(sliced_items(items, dim, 0, length - 1, 2), sliced_items(items, dim, 1, length, 2));
  const ScanItems odd = associative_scan(pairs, dim, combine);
  const ScanItems even =
      combine(sliced_items(odd, dim, 0, (length - 1) / 2, 1), sliced_items(items, dim, 2, length, 2));
  ScanItems all = sliced_items(items, dim, 0, 1, 1);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = interleaved_slices(all[i], odd[i], even[i], dim);
  return all;
}

Tensor cumprod(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  const CumprodPlan plan = plan_cumprod(self, dim, dtype);
  const Tensor factors = widened(as(self, plan.result.dtype));
  return finished_scan(associative_scan({factors}, static_cast<std::int64_t>(plan.dim), product_of_items)[0],
                       plan.result.dtype);
}

Tensor logcumsumexp(const Tensor& self, std::int64_t dim) {
  const auto along = static_cast<std::int64_t>(plan_logcumsumexp(self, dim).dim);
  return finished_scan(associative_scan({widened(self)}, along, log_sum_of_items)[0], self.dtype());
}

std::tuple<Tensor, Tensor> cummax(const Tensor& self, std::int64_t dim) {
  return running_leaders(true, self, dim);
}

std::tuple<Tensor, Tensor> cummin(const Tensor& self, std::int64_t dim) {
  return running_leaders(false, self, dim);
}

}  // namespace opyard::kernels::composite
