// Statistics that are read off sorted lines.

#include "kernels/plans/order_statistics.h"

#include <cmath>

#include <aten/kernels/order_statistics.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/argmax.h>
#include <opyard/aten/ops/ceil.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/cummax.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/floor.h>
#include <opyard/aten/ops/full.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/kthvalue.h>
#include <opyard/aten/ops/lerp.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/median.h>
#include <opyard/aten/ops/movedim.h>
#include <opyard/aten/ops/nanmedian.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/roll.h>
#include <opyard/aten/ops/round.h>
#include <opyard/aten/ops/scalar_tensor.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/composite/verdict.h"
#include "kernels/plans/reductions.h"

namespace opyard::kernels::composite {
namespace {

Tensor count_of_numbers(const Tensor& self, std::int64_t dim) {
  return opyard::sum(opyard::eq(self, self), {dim}, /*keepdim=*/true);  // NaN does not equal itself.
}

/// The results of `sort` at `ranks`, which has the shape of `self` but for a 1 along `dim`.
std::tuple<Tensor, Tensor> picked_by_rank(const Tensor& self, std::int64_t dim, const Tensor& ranks,
                                          IntList sizes) {
  const auto [values, indices] = opyard::sort(self, dim);
  return {opyard::view(opyard::gather(values, dim, ranks), sizes),
          opyard::view(opyard::gather(indices, dim, ranks), sizes)};
}

/// One call of `quantile` or `nanquantile`.
class Quantiles {
 public:
  Quantiles(const Tensor& self, std::optional<std::int64_t> dim, bool keepdim, std::string_view interpolation)
      : interpolation_(interpolation) {
    check_dtype("self", self.dtype(), ScalarType::Float32 | ScalarType::Float64);
    OPYARD_CHECK(interpolation == "linear" || interpolation == "lower" || interpolation == "higher" ||
                     interpolation == "midpoint" || interpolation == "nearest",
                 "'interpolation' is '{}', but must be linear, lower, higher, midpoint or nearest",
                 interpolation);
    check_has_elements(self);
    sizes_ = plan_arg_extreme(Statistic::Min, self, dim, keepdim).result.sizes;
    rows_ = dim && self.dim() > 0
                ? opyard::view(opyard::contiguous(opyard::movedim(self, *dim, -1)), {-1, self.size(*dim)})
                : opyard::reshape(self, {1, -1});
  }

  /// For one fraction, selecting costs less than sorting.
  Tensor at(double q) const {
    const std::int64_t last = rows_.size(1) - 1;
    const bool is_narrow = rows_.dtype() == ScalarType::Float32 && last < exact_ranks;
    const double rank =
        is_narrow ? static_cast<float>(q) * static_cast<float>(last) : q * static_cast<double>(last);
    const auto at_rank = [&](double whole) {
      return std::get<0>(opyard::kthvalue(rows_, static_cast<std::int64_t>(whole) + 1));
    };
    Tensor found = at_rank(interpolation_ == "nearest"  ? std::nearbyint(rank)
                           : interpolation_ == "higher" ? std::ceil(rank)
                                                        : std::floor(rank));
    if ((interpolation_ == "linear" || interpolation_ == "midpoint") && rank != std::floor(rank))
      found = opyard::lerp(found, at_rank(std::ceil(rank)),
                           interpolation_ == "linear" ? rank - std::floor(rank) : 0.5);
    return opyard::view(opyard::masked_fill(found, opyard::any(opyard::isnan(rows_), 1), NAN), sizes_);
  }

  /// `q` is a number or a vector, in range.
  Tensor at(const Tensor& q, bool skips_nan) const {
    const std::int64_t length = rows_.size(1);
    const Tensor sorted = std::get<0>(opyard::sort(rows_, 1));
    const Tensor fractions = opyard::view(length > exact_ranks ? as(q, ScalarType::Float64) : q, {1, -1});
    const Tensor ranks = skips_nan ? fractions * opyard::clamp(count_of_numbers(rows_, 1) - 1, 0)
                                   : opyard::where(opyard::isnan(opyard::slice(sorted, 1, -1)), length - 1,
                                                   fractions * (length - 1));
    Dims sizes(q.sizes());
    for (const std::int64_t size : sizes_) sizes.push_back(size);
    return opyard::view(opyard::t(opyard::contiguous(interpolated(sorted, ranks))), sizes);
  }

 private:
  /// float32 cannot tell the ranks of a longer row apart.
  static constexpr std::int64_t exact_ranks = 1 << 24;

  Tensor interpolated(const Tensor& sorted, const Tensor& ranks) const {
    const auto at_ranks = [&](const Tensor& whole) {
      return opyard::gather(sorted, 1, as(whole, ScalarType::Int64));
    };
    if (interpolation_ == "nearest") return at_ranks(opyard::round(ranks));
    if (interpolation_ == "higher") return at_ranks(opyard::ceil(ranks));
    const Tensor floors = opyard::floor(ranks);
    Tensor below = at_ranks(floors);
    if (interpolation_ == "lower") return below;
    const Tensor above = at_ranks(opyard::ceil(ranks));
    if (interpolation_ == "midpoint") return opyard::lerp(below, above, 0.5);
    return opyard::lerp(below, above, as(ranks - floors, sorted.dtype()));
  }

  std::string_view interpolation_;
  Dims sizes_;   ///< Of the result for one fraction.
  Tensor rows_;  ///< A matrix with a row for each of those.
};

const Tensor& checked_fractions(const Tensor& self, const Tensor& q) {
  OPYARD_CHECK(q.dim() <= 1, "'q' must be a number or a vector, but has shape {}", q.sizes());
  check_same_dtype("self", self, "q", q);
  OPYARD_CHECK(q.device() == self.device(), "'q' is on {}, but 'self' on {}", q.device(), self.device());
  OPYARD_CHECK(passes_everywhere(opyard::logical_and(q >= 0, q <= 1)), "each of 'q' must be from 0 to 1");
  return q;
}

double checked_fraction(double q) {
  OPYARD_CHECK(q >= 0 && q <= 1, "'q' must be from 0 to 1, but it is {}", q);
  return q;
}

}  // namespace

std::tuple<Tensor, Tensor> kthvalue(const Tensor& self, std::int64_t k, std::int64_t dim, bool keepdim) {
  const RankPlan plan = plan_kthvalue(self, k, dim, keepdim);
  const Dims kept = plan_kthvalue(self, k, dim, true).results[0].sizes;
  return picked_by_rank(self, dim, opyard::full(kept, k - 1, {ScalarType::Int64, self.device()}),
                        plan.results[0].sizes);
}

Tensor nanmedian(const Tensor& self) {
  if (self.numel() == 0) return opyard::median(self);
  return std::get<0>(opyard::nanmedian(opyard::reshape(self, {-1}), 0));
}

std::tuple<Tensor, Tensor> nanmedian(const Tensor& self, std::int64_t dim, bool keepdim) {
  const RankPlan plan = plan_nanmedian(self, dim, keepdim);
  return picked_by_rank(self, dim, opyard::div(count_of_numbers(self, dim) - 1, 2, "trunc"),
                        plan.results[0].sizes);
}

std::tuple<Tensor, Tensor> most_frequent(const Tensor& self, std::int64_t dim, bool keepdim) {
  const Dims sizes = plan_indexed_extreme(Statistic::Max, self, dim, keepdim).results[0].sizes;
  const Tensor lines = self.dim() == 0 ? opyard::view(self, {1}) : self;
  const auto [values, indices] = opyard::sort(opyard::detach(lines), dim);
  Dims along(lines.sizes().size(), 1);
  along[checked_dim("dim", dim, lines.dim())] = lines.size(dim);
  const Tensor positions =
      opyard::view(opyard::arange(lines.size(dim), {ScalarType::Int64, self.device()}), along);
  // Each element knows where its run of equal ones starts. The first that is farthest from there wins.
  const Tensor starts = std::get<0>(
      opyard::cummax(opyard::where(values == opyard::roll(values, {1}, {dim}), 0, positions), dim));
  const Tensor index =
      opyard::gather(indices, dim, opyard::argmax(positions - starts, dim, /*keepdim=*/true));
  return {opyard::view(opyard::gather(lines, dim, index), sizes), opyard::view(index, sizes)};
}

Tensor quantile(const Tensor& self, const Tensor& q, std::optional<std::int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  return Quantiles(self, dim, keepdim, interpolation).at(checked_fractions(self, q), false);
}

Tensor quantile(const Tensor& self, double q, std::optional<std::int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  return Quantiles(self, dim, keepdim, interpolation).at(checked_fraction(q));
}

Tensor nanquantile(const Tensor& self, const Tensor& q, std::optional<std::int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  return Quantiles(self, dim, keepdim, interpolation).at(checked_fractions(self, q), true);
}

Tensor nanquantile(const Tensor& self, double q, std::optional<std::int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  const Quantiles quantiles(self, dim, keepdim, interpolation);
  return quantiles.at(opyard::scalar_tensor(checked_fraction(q), {self.dtype(), self.device()}), true);
}

}  // namespace opyard::kernels::composite
