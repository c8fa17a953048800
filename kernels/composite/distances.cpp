// Distances on any backend. The differences of all pairs of rows are taken a block of rows at a time.

#include "kernels/plans/distances.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <aten/kernels/distances.h>
#include <opyard/aten/ops/_cdist_backward.h>
#include <opyard/aten/ops/_cdist_forward.h>
#include <opyard/aten/ops/_euclidean_dist.h>
#include <opyard/aten/ops/_pdist_forward.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/linalg_vector_norm.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/sign.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/triu_indices.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/elementwise.h"

namespace opyard::kernels::composite {
namespace {

/// Joins `function(differences, first, end)` for blocks of the rows of `x1`. The differences of a block have
/// the shape `[..., end - first, rows of x2, columns]`.
template <class Function>
Tensor map_differences(const Tensor& x1, const Tensor& x2, const Function& function) {
  constexpr std::int64_t most = 1 << 24;  // Differences at once, which bounds the memory.
  const Tensor left = opyard::unsqueeze(widened(x1), -2);
  const Tensor right = opyard::unsqueeze(widened(x2), -3);
  const std::int64_t rows = x1.size(-2);
  if (x1.numel() == 0 || x2.numel() == 0) return function(left - right, 0, rows);
  const std::int64_t step = most / std::max(x2.numel(), x1.numel() / rows * x2.size(-2)) + 1;
  std::vector<Tensor> blocks;
  for (std::int64_t first = 0; first < rows; first += step) {
    const std::int64_t end = std::min(first + step, rows);
    blocks.push_back(function(opyard::slice(left, -3, first, end) - right, first, end));
  }
  return blocks.size() == 1 ? blocks[0] : opyard::cat(blocks, -2);
}

/// The slopes of the `p`-norms `distances` of the rows of `differences`. At 0 they are 0.
Tensor distance_slopes(const Tensor& differences, const Tensor& distances, double p) {
  if (p == 0 || differences.numel() == 0) return differences * 0;
  if (p == 1) return opyard::sign(differences);
  if (std::isinf(p)) {
    const Tensor magnitudes = opyard::abs(differences);
    return opyard::sign(differences) * (magnitudes == opyard::amax(magnitudes, {-1}, /*keepdim=*/true));
  }
  Tensor ratios = differences / opyard::masked_fill(distances, distances == 0, HUGE_VAL);
  if (p == 2) return ratios;
  return opyard::sign(ratios) * opyard::pow(opyard::masked_fill(opyard::abs(ratios), ratios == 0, 1), p - 1);
}

/// Where the results of `pdist` lie among those of the `cdist` of `self` with itself.
Tensor upper_triangle_offsets(const Tensor& self) {
  const Tensor pairs =
      opyard::triu_indices(self.size(0), self.size(0), 1, {ScalarType::Int64, self.device()});
  return opyard::add(opyard::select(pairs, 0, 1), opyard::select(pairs, 0, 0), self.size(0));
}

}  // namespace

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, std::int64_t dim, double eps) {
  OPYARD_CHECK(eps >= 0, "'eps' must be 0 or more, but it is {}", eps);
  const Operand operands[] = {{"x1", x1}, {"x2", x2}};
  const ScalarType dtype = promoted_dtype(traits::any_dtype, operands);
  check_dtype("x1", dtype, dtypes::floating);
  const Dims sizes = broadcast_shape("x1", x1, "x2", x2);
  const auto directions = [&](const Tensor& x) {
    const Tensor all = opyard::expand(as(x, computed_dtype(dtype)), sizes);
    return all / opyard::clamp(opyard::linalg_vector_norm(all, 2, {dim}, /*keepdim=*/true), eps);
  };
  return as(opyard::sum(directions(x1) * directions(x2), {dim}), dtype);
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  return opyard::linalg_vector_norm(x1 - x2 + eps, p, {-1}, keepdim);
}

Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::optional<std::int64_t> compute_mode) {
  // Its gradient is a matrix product too.
  if (plan_cdist(x1, x2, p, compute_mode).multiplies) return opyard::_euclidean_dist(x1, x2);
  return opyard::_cdist_forward(x1, x2, p, compute_mode);
}

Tensor cdist_forward(const Tensor& x1, const Tensor& x2, double p, std::optional<std::int64_t> compute_mode) {
  const CdistPlan plan = plan_cdist(x1, x2, p, compute_mode);
  if (plan.multiplies) return euclidean_dist(x1, x2);
  const TensorSpec& result = plan.result;
  if (x1.size(-1) == 0) return opyard::zeros(result.sizes, {result.dtype, result.device});
  const Tensor norms = map_differences(x1, x2, [p](const Tensor& differences, std::int64_t, std::int64_t) {
    return opyard::linalg_vector_norm(differences, p, {-1});
  });
  return packed(norms, result.sizes, result.dtype);
}

Tensor cdist_backward(const Tensor& grad_output, const Tensor& x1, const Tensor& x2, double p,
                      const Tensor& cdist) {
  const TensorSpec result = plan_cdist_backward(grad_output, x1, x2, p, cdist).result;
  const Tensor sums =
      map_differences(x1, x2, [&](const Tensor& differences, std::int64_t first, std::int64_t end) {
        const auto of_block = [&](const Tensor& all) {
          return opyard::unsqueeze(as(opyard::slice(all, -2, first, end), differences.dtype()), -1);
        };
        return opyard::sum(distance_slopes(differences, of_block(cdist), p) * of_block(grad_output), {-2});
      });
  return packed(sums, result.sizes, result.dtype);
}

Tensor euclidean_dist(const Tensor& x1, const Tensor& x2) {
  const TensorSpec result = plan_cdist(x1, x2, 2, std::nullopt).result;
  // With two more columns, one product gives |a|^2 - 2 a.b + |b|^2.
  const Tensor a = widened(x1);
  const Tensor b = widened(x2);
  const Tensor of_a = opyard::sum(a * a, {-1}, /*keepdim=*/true);
  const Tensor of_b = opyard::sum(b * b, {-1}, /*keepdim=*/true);
  const Tensor left = opyard::cat({a * -2, of_a, opyard::ones_like(of_a)}, -1);
  const Tensor right = opyard::cat({b, opyard::ones_like(of_b), of_b}, -1);
  const Tensor squares = opyard::matmul(left, opyard::transpose(right, -1, -2));
  return packed(opyard::sqrt_(opyard::clamp_(squares, 0)), result.sizes, result.dtype);
}

Tensor pdist(const Tensor& self, double p) { return opyard::_pdist_forward(self, p); }

Tensor pdist_forward(const Tensor& self, double p) {
  plan_pdist(self, p);
  return opyard::index_select(opyard::flatten(opyard::_cdist_forward(self, self, p, 2)), 0,
                              upper_triangle_offsets(self));
}

Tensor pdist_backward(const Tensor& grad_output, const Tensor& self, double p, const Tensor& pdist) {
  plan_pdist_backward(grad_output, self, p, pdist);
  const std::int64_t count = self.size(0);
  const Tensor offsets = upper_triangle_offsets(self);
  const auto symmetric = [&](const Tensor& pairs) {
    const Tensor blank = opyard::zeros({count * count}, {pairs.dtype(), pairs.device()});
    const Tensor upper = opyard::view(opyard::scatter(blank, 0, offsets, pairs), {count, count});
    return upper + opyard::t(upper);
  };
  return opyard::_cdist_backward(symmetric(grad_output), self, self, p, symmetric(pdist));
}

}  // namespace opyard::kernels::composite
