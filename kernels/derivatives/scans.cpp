#include "kernels/derivatives/scans.h"

#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/cumprod.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/flip.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/composite/scans.h"
#include "kernels/derivatives/logic.h"

namespace opyard::autograd {
namespace {

using kernels::composite::ScanItems;

/// An item is the map `s -> item[0] * s + item[1]`.
ScanItems chained_maps(const ScanItems& earlier, const ScanItems& later) {
  return {earlier[0] * later[0], earlier[1] * later[0] + later[1]};
}

/// The solution of `s[i] = grad[i] + links[i] * s[i + 1]` along `dim`, where `links` has one slice fewer.
Tensor carried_back(const Tensor& grad, const Tensor& links, std::int64_t dim) {
  const Tensor factors = cat({zeros_like(slice(links, dim, 0, 1)), flip(links, {dim})}, dim);
  const Tensor terms = flip(to(grad, links.dtype()), {dim});
  const auto along = static_cast<std::int64_t>(checked_dim("dim", dim, grad.dim()));
  return flip(kernels::composite::associative_scan({factors, terms}, along, chained_maps)[1], {dim});
}

}  // namespace

Tensor cumprod_gradient(const Tensor& grad, const Tensor& self, std::int64_t dim) {
  if (self.numel() <= 1 || self.size(dim) == 1) return grad;
  // In float64, a partial product of narrower factors stays in range far longer.
  const Tensor factors = to(to(self, grad.dtype()), promote(grad.dtype(), ScalarType::Float64));
  const Tensor before =
      cat({ones_like(slice(factors, dim, 0, 1)), cumprod(slice(factors, dim, 0, -1), dim)}, dim);
  const Tensor gradient = before * carried_back(grad, slice(factors, dim, 1), dim);
  // After a zero, it does not matter that the later factors overflow.
  return except_where(logical_and(isnan(gradient), before == 0), gradient);
}

Tensor logcumsumexp_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, std::int64_t dim) {
  if (self.numel() <= 1 || self.size(dim) == 1) return grad;
  const Tensor sums = kernels::composite::widened(result);
  return exp(self - sums) * carried_back(grad, exp(slice(sums, dim, 0, -1) - slice(sums, dim, 1)), dim);
}

}  // namespace opyard::autograd
