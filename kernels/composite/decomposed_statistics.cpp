// The reductions, softmax and the norms on a backend that has only the primitives.

#include <algorithm>
#include <limits>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/bitwise_not.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/fill.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/prod.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/rsqrt.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/where.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/norms.h"
#include "kernels/plans/reductions.h"
#include "kernels/plans/scans_and_sorts.h"
#include "kernels/plans/softmax.h"

namespace opyard::kernels::composite {
namespace {

/// `value` has the elements of `out`, in any shape.
void store_reshaped(const Tensor& out, const Tensor& value) {
  opyard::copy_(out, value.sizes() == out.sizes() ? value : opyard::reshape(value, out.sizes()));
}

Dims listed_dims(const Tensor& self, const DimSet& dims) {
  Dims list;
  for (std::int64_t dim = 0; dim < self.dim(); ++dim) {
    if (dims[dim]) list.push_back(dim);
  }
  return list;
}

/// The order of the elements is reversed exactly, which a negative does not do for the lowest integer.
Tensor in_reverse_order(const Tensor& x) {
  return is_floating_point(x.dtype()) ? opyard::neg(x) : opyard::bitwise_not(x);
}

/// The lines of `x` along `dims`, times a power of two that keeps their squares in range. All keep `dims`.
struct ScaledMoments {
  /// Magnitudes below `least` are not worth scaling up.
  ScaledMoments(const Tensor& x, IntList dims, double least) : scale(unit_scale(x, dims, least)) {
    const Tensor terms = opyard::mul(x, scale);
    const Tensor rough_mean = opyard::mean(terms, dims, /*keepdim=*/true);
    const Tensor rough_distances = opyard::sub(terms, rough_mean);
    // A second pass takes out the rounding of the first.
    const Tensor rest = opyard::mean(rough_distances, dims, /*keepdim=*/true);
    mean = opyard::add(rough_mean, rest);
    distances = opyard::sub(rough_distances, rest);
    squares = opyard::sum(opyard::mul(distances, distances), dims, /*keepdim=*/true);
  }

  /// In the units of `x`.
  Tensor variance(double divisor) const {
    return opyard::div(opyard::div(opyard::div(squares, std::max(divisor, 0.0)), scale), scale);
  }

  Tensor scale;
  Tensor mean;
  Tensor distances;
  Tensor squares;  ///< Their sum.
};

Tensor decomposed_statistic(const Reduction& reduction, const Tensor& self, const TensorSpec& result,
                            double count) {
  const Dims dims = listed_dims(self, reduction.dims);
  const Tensor terms = as(self, term_dtype(reduction.statistic, self.dtype(), result.dtype));
  const auto any_of = [&](const Tensor& bools) { return dims.empty() ? bools : opyard::amax(bools, dims); };
  switch (reduction.statistic) {
    case Statistic::Sum: return opyard::sum(terms, IntList(dims));
    case Statistic::Mean: return opyard::div(opyard::sum(terms, IntList(dims)), count);
    case Statistic::Product: return opyard::prod(opyard::reshape(terms, {-1}), 0, false, result.dtype);
    case Statistic::Variance:
      return ScaledMoments(widened(terms), dims, 0).variance(count - reduction.correction);
    case Statistic::Max: return opyard::amax(terms, dims);
    case Statistic::Min: return in_reverse_order(opyard::amax(in_reverse_order(terms), dims));
    case Statistic::Any: return any_of(terms);
    case Statistic::All: break;
  }
  return opyard::logical_not(any_of(opyard::logical_not(terms)));
}

/// `self` with one dimension to search along, and that dimension.
std::pair<Tensor, std::int64_t> searched_lines(const Reduction& reduction, const Tensor& self) {
  const Dims dims = listed_dims(self, reduction.dims);
  if (dims.size() == 1) return {self, dims[0]};
  return {opyard::reshape(self, {-1}), 0};
}

/// The index of each line's first extreme, or first NaN. The result keeps `dim`.
Tensor first_extreme(Statistic statistic, const Tensor& lines, std::int64_t dim) {
  const Tensor extreme =
      statistic == Statistic::Max ? opyard::amax(lines, {dim}, true) : opyard::amin(lines, {dim}, true);
  Tensor matches = opyard::eq(lines, extreme);
  if (is_floating_point(lines.dtype())) matches = opyard::logical_or(matches, opyard::isnan(lines));
  const std::int64_t length = lines.size(dim);
  Dims shape(lines.sizes().size(), 1);
  shape[dim] = length;
  const Tensor indices = opyard::view(opyard::arange(length, {.device = lines.device()}), shape);
  return opyard::amin(opyard::where(matches, indices, length), {dim}, true);
}

/// The weight and the bias are seen in the shape `sizes`.
void store_affine(const Tensor& out, Tensor y, OptionalTensor weight, OptionalTensor bias, IntList sizes) {
  if (weight) y = opyard::mul(y, opyard::reshape(widened(*weight), sizes));
  if (bias) y = opyard::add(y, opyard::reshape(widened(*bias), sizes));
  store_reshaped(out, y);
}

/// Normalises `x` over `dims`, and stores a norm's three results.
ScaledMoments store_normalized(const Tensor& x, IntList dims, double eps, OptionalTensor weight,
                               OptionalTensor bias, IntList parameters, const Tensor (&results)[3]) {
  ScaledMoments moments(widened(x), dims, std::sqrt(std::abs(eps)));
  const Tensor& scale = moments.scale;
  const Tensor variance = opyard::div(moments.squares, x.numel() / scale.numel());
  Tensor addend = opyard::mul(opyard::mul(scale, eps), scale);
  // It must not vanish beside a line of equal, huge numbers.
  if (eps > 0) addend = opyard::clamp(addend, std::min<double>(eps, std::numeric_limits<float>::min()));
  const Tensor factor = opyard::rsqrt(opyard::add(variance, addend));
  store_affine(results[0], opyard::mul(moments.distances, factor), weight, bias, parameters);
  store_reshaped(results[1], opyard::div(moments.mean, scale));
  const Tensor of_equal_numbers = opyard::rsqrt(opyard::add(variance, eps));
  store_reshaped(results[2],
                 opyard::where(opyard::eq(variance, 0), of_equal_numbers, opyard::mul(factor, scale)));
  return moments;
}

/// As in PyTorch, the mean of no elements is 0 here.
bool stores_empty_norm(const Tensor& input, const Tensor& mean, const Tensor& rstd) {
  if (input.numel() > 0) return false;
  opyard::fill_(mean, 0);
  opyard::fill_(rstd, of_no_terms(Statistic::Variance));
  return true;
}

void decompose_batch_norm(const BatchNormPlan& plan, const Tensor& input, OptionalTensor weight,
                          OptionalTensor bias, OptionalTensor running_mean, OptionalTensor running_var,
                          const Tensor (&results)[3]) {
  if (input.numel() == 0) return;
  const std::int64_t channels = input.size(1);
  const Tensor x = opyard::reshape(widened(input), {input.size(0), channels, -1});
  const auto column = [&](const Tensor& tensor) {
    return opyard::reshape(widened(tensor), {1, channels, 1});
  };
  if (!plan.training) {
    const Tensor rstd = opyard::rsqrt(opyard::add(column(*running_var), plan.eps));
    store_affine(results[0], opyard::mul(opyard::sub(x, column(*running_mean)), rstd), weight, bias,
                 {channels, 1});
    return;
  }
  const ScaledMoments moments = store_normalized(x, {0, 2}, plan.eps, weight, bias, {channels, 1}, results);
  if (!running_mean) return;
  const auto update = [&](const Tensor& running, const Tensor& found) {
    store_reshaped(running,
                   opyard::add(opyard::mul(column(running), 1 - plan.momentum), found, plan.momentum));
  };
  const std::int64_t count = input.numel() / channels;
  update(*running_mean, opyard::div(moments.mean, moments.scale));
  update(*running_var, moments.variance(static_cast<double>(count - 1)));
}

}  // namespace

void run(const ReducePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  if (self.numel() == 0) {
    opyard::fill_(out, of_no_terms(plan.reduction.statistic));
    return;
  }
  const std::int64_t count = self.numel() / out.numel();
  store_reshaped(out, decomposed_statistic(plan.reduction, self, plan.result, static_cast<double>(count)));
}

void run(const ArgReducePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const auto [lines, dim] = searched_lines(plan.reduction, self);
  store_reshaped(out, first_extreme(plan.reduction.statistic, lines, dim));
}

void run(const IndexedReducePlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (values.numel() == 0) return;
  const auto [lines, dim] = searched_lines(plan.reduction, self);
  const Tensor found = first_extreme(plan.reduction.statistic, lines, dim);
  store_reshaped(values, opyard::gather(lines, dim, found));
  store_reshaped(indices, found);
}

void run(const SortPlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  const auto dim = static_cast<std::int64_t>(plan.dim);
  const auto [sorted, order] = opyard::sort(self, dim, plan.descending);
  const auto first = [&](const Tensor& all) {
    return all.dim() == 0 ? all : opyard::narrow(all, dim, 0, values.size(dim));
  };
  opyard::copy_(values, first(sorted));
  opyard::copy_(indices, first(order));
}

void run(const SoftmaxPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const std::int64_t dims[] = {static_cast<std::int64_t>(plan.dim)};
  const Tensor x = widened(self);
  const Tensor shifted = opyard::sub(x, opyard::amax(x, dims, /*keepdim=*/true));
  const Tensor powers = opyard::exp(shifted);
  const Tensor total = opyard::sum(powers, IntList(dims), /*keepdim=*/true);
  opyard::copy_(out, plan.kind == SoftmaxKind::Plain ? opyard::div(powers, total)
                                                     : opyard::sub(shifted, opyard::log(total)));
}

void run(const LayerNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& mean, const Tensor& rstd) {
  if (stores_empty_norm(input, mean, rstd)) return;
  const Tensor x = opyard::reshape(input, {mean.numel(), -1});
  store_normalized(x, {1}, plan.eps, weight, bias, {-1}, {out, mean, rstd});
}

void run(const GroupNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& mean, const Tensor& rstd) {
  if (stores_empty_norm(input, mean, rstd)) return;
  const std::int64_t members = plan.channels / plan.groups;
  const Tensor x = opyard::reshape(input, {plan.samples, plan.groups, members, -1});
  store_normalized(x, {2, 3}, plan.eps, weight, bias, {plan.groups, members, 1}, {out, mean, rstd});
}

void run(const BatchNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& running_mean, const Tensor& running_var, const Tensor& out, const Tensor& mean,
         const Tensor& rstd) {
  decompose_batch_norm(plan, input, weight, bias, running_mean, running_var, {out, mean, rstd});
}

void run(const BatchNormPlan& plan, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
         const Tensor& out, const Tensor& mean, const Tensor& rstd) {
  decompose_batch_norm(plan, input, weight, bias, {}, {}, {out, mean, rstd});
}

}  // namespace opyard::kernels::composite
