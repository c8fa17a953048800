// The operators that `sort` serves, on every backend.

#include "kernels/plans/scans_and_sorts.h"

#include <limits>

#include <aten/kernels/scans_and_sorts.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/median.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scalar_tensor.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/check.h>

#include "kernels/plans/reductions.h"

namespace opyard::kernels::composite {

std::tuple<Tensor, Tensor> sort_stable(const Tensor& self, std::optional<bool> /*stable*/, std::int64_t dim,
                                       bool descending) {
  return opyard::sort(self, dim, descending);
}

Tensor argsort(const Tensor& self, std::int64_t dim, bool descending) {
  return std::get<1>(opyard::sort(self, dim, descending));
}

Tensor argsort(const Tensor& self, bool /*stable*/, std::int64_t dim, bool descending) {
  return argsort(self, dim, descending);
}

Tensor msort(const Tensor& self) { return std::get<0>(opyard::sort(self, 0)); }

Tensor median(const Tensor& self) {
  check_dtype("self", self.dtype(), dtypes::numeric);
  if (self.numel() == 0 && is_floating_point(self.dtype()))
    return opyard::scalar_tensor(std::numeric_limits<double>::quiet_NaN(), {self.dtype(), self.device()});
  check_has_elements(self);
  return std::get<0>(opyard::median(opyard::reshape(self, {-1}), 0));
}

std::tuple<Tensor, Tensor> median_dim(const Tensor& self, std::int64_t dim, bool keepdim) {
  check_dtype("self", self.dtype(), dtypes::numeric);
  const Dims sizes = plan_median(self, dim, keepdim).results[0].sizes;
  const std::int64_t length = self.dim() == 0 ? 1 : self.size(dim);
  const auto [values, indices] = opyard::sort(self, dim);
  // NaN sorts last, so the first one comes after all that equal themselves.
  const Tensor numbers = opyard::sum(opyard::eq(self, self), {dim}, /*keepdim=*/true);
  const Tensor place = opyard::masked_fill(numbers, opyard::eq(numbers, length), (length - 1) / 2);
  return {opyard::view(opyard::gather(values, dim, place), sizes),
          opyard::view(opyard::gather(indices, dim, place), sizes)};
}

}  // namespace opyard::kernels::composite
