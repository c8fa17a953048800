#include "kernels/derivatives/reductions.h"

#include <algorithm>

#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/flip.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/promotion.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/derivatives/logic.h"

namespace opyard::autograd {
namespace {

/// The shape of `model`, with 1 in place of each size that is reduced.
Dims kept_sizes(const Tensor& model, OptionalIntList dims) {
  const auto reduced = checked_dims("dim", dims.value_or(IntList()), model.dim());
  Dims sizes(model.sizes());
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (reduced.none() || reduced[dim]) sizes[dim] = 1;
  }
  return sizes;
}

/// How many elements go into each of the results.
double term_count(const Tensor& grad, const Tensor& model) {
  return static_cast<double>(model.numel()) / static_cast<double>(std::max<std::int64_t>(grad.numel(), 1));
}

/// For each element, the product of the others in its row. It multiplies in pairs and never divides, so zeros
/// and infinities need no care.
Tensor products_of_others(const Tensor& rows) {
  const std::int64_t length = rows.size(-1);
  if (length <= 1) return ones_like(rows);
  Dims sizes(rows.sizes());
  sizes[sizes.size() - 1] = (length + 1) / 2;
  sizes.push_back(2);
  const Tensor pairs = reshape(constant_pad_nd(rows, {0, length % 2}, 1), sizes);
  const Tensor of_other_pairs = products_of_others(select(pairs, -1, 0) * select(pairs, -1, 1));
  return slice(flatten(unsqueeze(of_other_pairs, -1) * flip(pairs, {-1}), -2), -1, 0, length);
}

}  // namespace

Tensor kept(const Tensor& reduced, const Tensor& model, OptionalIntList dims, bool keepdim) {
  return keepdim || reduced.dim() == 0 ? reduced : reshape(reduced, kept_sizes(model, dims));
}

Tensor spread(const Tensor& reduced, const Tensor& model, OptionalIntList dims, bool keepdim) {
  return expand(kept(reduced, model, dims, keepdim), model.sizes());
}

Tensor mean_gradient(const Tensor& grad, const Tensor& model, OptionalIntList dims, bool keepdim) {
  return spread(grad / term_count(grad, model), model, dims, keepdim);
}

Tensor var_gradient(const Tensor& grad, const Tensor& self, OptionalIntList dims,
                    std::optional<Scalar> correction, bool keepdim) {
  const double freedom = std::max(term_count(grad, self) - correction.value_or(1).to_double(), 0.0);
  return kept(grad * 2 / freedom, self, dims, keepdim) * (self - mean(self, dims, /*keepdim=*/true));
}

Tensor extreme_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dims,
                        bool keepdim) {
  const Tensor wins = logical_or(self == kept(result, self, dims, keepdim), isnan(self));
  return only_where(wins, kept(grad, self, dims, keepdim) / sum(wins, dims, /*keepdim=*/true));
}

Tensor prod_gradient(const Tensor& grad, const Tensor& self, std::optional<std::int64_t> dim, bool keepdim) {
  // In float64, a partial product of narrower factors stays in range far longer.
  const Tensor factors = to(to(self, grad.dtype()), promote(grad.dtype(), ScalarType::Float64));
  if (!dim || self.dim() == 0)
    return grad * reshape(products_of_others(reshape(factors, {-1})), self.sizes());
  return kept(grad, self, {*dim}, keepdim) *
         transpose(products_of_others(transpose(factors, *dim, -1)), *dim, -1);
}

}  // namespace opyard::autograd
