// Histograms. Each point is given the number of its bin, and the points are then added up by those numbers.

#include <cmath>
#include <vector>

#include <aten/kernels/histograms.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/aminmax.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/diff.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/histogram.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/linspace.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/searchsorted.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/histograms.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using BinRanges = std::optional<std::vector<double>>;

struct BinRange {
  double low;
  double high;
};

/// The range of some elements, or `otherwise` if there are none to read.
BinRange range_of_elements(const Tensor& elements, BinRange otherwise) {
  if (elements.numel() == 0) return otherwise;
  const auto [low, high] = opyard::aminmax(elements);
  if (low.device().type() == DeviceType::Meta) return otherwise;
  return {opyard::item(low).to_double(), opyard::item(high).to_double()};
}

/// One with no width gets `margin` on each side.
BinRange checked_range(BinRange range, double margin) {
  OPYARD_CHECK(std::isfinite(range.low) && std::isfinite(range.high) && range.low <= range.high,
               "the bins would reach from {} to {}, which must be finite and in order", range.low,
               range.high);
  return range.low < range.high ? range : BinRange{range.low - margin, range.high + margin};
}

void check_bin_count(std::int64_t bins) {
  OPYARD_CHECK(bins > 0, "'bins' must be positive, but it is {}", bins);
  check_size({checked_sum(bins, 2)}, ScalarType::Float64);
}

/// The count in int64, or the weight in float64, of each of the numbers below `count` in the vector `bins`.
Tensor bin_totals(const Tensor& bins, std::int64_t count, OptionalTensor weight) {
  const Tensor terms = weight ? as(opyard::reshape(*weight, bins.sizes()), ScalarType::Float64)
                              : opyard::expand(opyard::ones({}, {bins.dtype(), bins.device()}), bins.sizes());
  return opyard::scatter_add(opyard::zeros({count}, {terms.dtype(), bins.device()}), 0, bins, terms);
}

/// 1 for an element in the first bin, and so on. One on the last edge is in the last bin. 0 is for all
/// outside.
Tensor bins_between(const Tensor& edges, const Tensor& elements) {
  const Tensor bins = opyard::searchsorted(edges, elements, false, /*right=*/true);
  const Tensor is_inside =
      opyard::logical_and(elements >= opyard::slice(edges, 0, 0, 1), elements <= opyard::slice(edges, 0, -1));
  return opyard::where(is_inside, opyard::clamp_(bins, std::nullopt, edges.numel() - 1), 0);
}

/// A matrix with a row for each point.
Tensor points_of(const Tensor& self, std::size_t axes, OptionalTensor weight) {
  check_dtype("self", self.dtype(), dtypes::floating);
  OPYARD_CHECK(self.dim() >= 2 && self.size(-1) > 0,
               "'self' must have at least two dimensions, and coordinates in the last, but has shape {}",
               self.sizes());
  OPYARD_CHECK(std::cmp_equal(axes, self.size(-1)), "'bins' has {} items, but the points have {} coordinates",
               axes, self.size(-1));
  if (weight) {
    check_same_dtype("self", self, "weight", *weight);
    check_shape("weight", *weight, self.sizes().first(self.sizes().size() - 1));
  }
  return opyard::reshape(self, {self.numel() / self.size(-1), self.size(-1)});
}

/// The elements of `self` as points with one coordinate, and their weights.
std::pair<Tensor, std::optional<Tensor>> elements_as_points(const Tensor& self, OptionalTensor weight) {
  const Tensor points = opyard::reshape(self, {self.numel(), 1});
  if (!weight) return {points, std::nullopt};
  OPYARD_CHECK(weight->numel() == self.numel(), "'weight' has shape {}, but 'self' has {}", weight->sizes(),
               self.sizes());
  return {points, opyard::reshape(*weight, {self.numel()})};
}

}  // namespace

Tensor bincount(const Tensor& self, OptionalTensor weights, std::int64_t minlength) {
  check_bincount(self, weights, minlength);
  if (self.numel() == 0) return opyard::zeros({minlength}, {ScalarType::Int64, self.device()});
  const auto [low, high] = opyard::aminmax(self);
  OPYARD_CHECK(low.device().type() != DeviceType::Meta,
               "the elements of 'self' decide the shape, and meta has none");
  const std::int64_t count = counted_bins(opyard::item(low).to_int(), opyard::item(high).to_int(), minlength);
  Tensor totals = bin_totals(as(self, ScalarType::Int64), count, weights);
  return weights && weights->dtype() == ScalarType::Float32 ? as(totals, ScalarType::Float32) : totals;
}

Tensor histc(const Tensor& self, std::int64_t bins, Scalar min, Scalar max) {
  check_dtype("self", self.dtype(), dtypes::floating);
  check_bin_count(bins);
  OPYARD_CHECK(!min.is_complex() && !max.is_complex(), "'min' and 'max' must be real, but are {} and {}", min,
               max);
  const BinRange given{min.to_double(), max.to_double()};
  const BinRange found = given.low == given.high ? range_of_elements(self, given) : given;
  // Beside a large number a margin of 1 is rounded away, so it is at least the step to the next one.
  const double step = std::exp2(std::logb(found.low) - (self.dtype() == ScalarType::Float64 ? 52 : 23));
  const auto [low, high] = checked_range(found, step > 1 ? step : 1);
  const Tensor x = widened(opyard::reshape(self, {self.numel()}));
  // Where the distances could overflow, or the bins outnumber the whole numbers of float32, edges decide.
  const bool is_tame =
      bins <= 1 << 24 && (high - low) * static_cast<double>(bins) < 1e37 && high - low > 1e-37;
  if (!is_tame) {
    const BinRanges range = std::vector{low, high};
    return as(std::get<0>(opyard::histogram(as(x, ScalarType::Float64), bins, range)), self.dtype());
  }
  const Tensor places = opyard::div_(opyard::mul_(x - low, bins), high - low);
  const Tensor numbers = opyard::where(opyard::logical_and(x >= low, x <= high),
                                       opyard::clamp_(places, std::nullopt, bins - 1), bins);
  const Tensor counts = bin_totals(as(numbers, ScalarType::Int64), bins + 1, std::nullopt);
  return as(opyard::slice(counts, 0, 0, bins), self.dtype());
}

std::tuple<Tensor, Tensor> histogram(const Tensor& self, const Tensor& bins, OptionalTensor weight,
                                     bool density) {
  const auto [points, weights] = elements_as_points(self, weight);
  return {histogram_of_points(points, TensorList{bins}, weights, density),
          opyard::clone(bins, MemoryFormat::Contiguous)};
}

std::tuple<Tensor, Tensor> histogram(const Tensor& self, std::int64_t bins, const BinRanges& range,
                                     OptionalTensor weight, bool density) {
  const auto [points, weights] = elements_as_points(self, weight);
  const auto [totals, edges] = histogramdd(points, {bins}, range, weights, density);
  return {totals, edges[0]};
}

std::vector<Tensor> histogram_edges(const Tensor& self, IntList bins, const BinRanges& range,
                                    OptionalTensor weight, bool /*density*/) {
  const Tensor points = points_of(self, bins.size(), weight);
  OPYARD_CHECK(!range || range->size() == 2 * bins.size(), "'range' has {} numbers, but needs {}",
               range->size(), 2 * bins.size());
  std::vector<Tensor> edges;
  for (std::size_t axis = 0; axis < bins.size(); ++axis) {
    check_bin_count(bins[axis]);
    const auto [low, high] = checked_range(
        range ? BinRange{(*range)[2 * axis], (*range)[2 * axis + 1]}
              : range_of_elements(opyard::select(points, 1, static_cast<std::int64_t>(axis)), {0, 1}),
        0.5);
    edges.push_back(opyard::linspace(low, high, bins[axis] + 1, {self.dtype(), self.device()}));
  }
  return edges;
}

Tensor histogram_of_points(const Tensor& self, IntList bins, const BinRanges& range, OptionalTensor weight,
                           bool density) {
  return std::get<0>(histogramdd(self, bins, range, weight, density));
}

Tensor histogram_of_points(const Tensor& self, TensorList bins, OptionalTensor weight, bool density) {
  const Tensor points = points_of(self, bins.size(), weight);
  Dims sizes;
  for (const Tensor& edges : bins) {
    check_same_dtype("self", self, "bins", edges);
    OPYARD_CHECK(edges.dim() == 1 && edges.numel() >= 2,
                 "'bins' needs a vector of at least two edges, but has shape {}", edges.sizes());
    sizes.push_back(edges.numel());
  }
  check_size(sizes, ScalarType::Float64);
  // Along each axis, one more bin takes whatever lies outside the others.
  Tensor cells;
  for (std::int64_t axis = 0; const Tensor& edges : bins) {
    const Tensor own = bins_between(edges, opyard::select(points, 1, axis++));
    cells = cells.defined() ? opyard::add_(own, cells, edges.numel()) : own;
  }
  Tensor totals = opyard::view(bin_totals(cells, count_of(sizes), weight), sizes);
  for (std::int64_t axis = 0; axis < totals.dim(); ++axis) totals = opyard::slice(totals, axis, 1);
  if (density) {
    totals = as(totals, ScalarType::Float64) / opyard::sum(totals);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      Dims along(sizes.size(), 1);
      along[axis] = -1;
      totals = totals / opyard::view(opyard::diff(as(bins[axis], ScalarType::Float64)), along);
    }
  }
  return opyard::to(totals, self.dtype(), false, /*copy=*/true, MemoryFormat::Contiguous);
}

std::tuple<Tensor, std::vector<Tensor>> histogramdd(const Tensor& self, IntList bins, const BinRanges& range,
                                                    OptionalTensor weight, bool density) {
  const std::vector<Tensor> edges = histogram_edges(self, bins, range, weight, density);
  return {histogram_of_points(self, edges, weight, density), edges};
}

}  // namespace opyard::kernels::composite
