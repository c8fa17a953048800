// Embedding bags on any backend, and their gradients. An index that counts for no bag is sent to a spare one.

#include "kernels/plans/embedding_bags.h"

#include <aten/kernels/embedding_bags.h>
#include <opyard/aten/ops/_embedding_bag.h>
#include <opyard/aten/ops/_embedding_bag_dense_backward.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/argsort.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/cumsum.h>
#include <opyard/aten/ops/diff.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/full.h>
#include <opyard/aten/ops/index.h>
#include <opyard/aten/ops/index_add.h>
#include <opyard/aten/ops/index_put.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/renorm.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/scatter_reduce.h>
#include <opyard/aten/ops/searchsorted.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/composite/verdict.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using Bags = std::tuple<Tensor, Tensor, Tensor, Tensor>;

Tensor checked_below(std::string_view name, const Tensor& positions, std::int64_t count,
                     std::int64_t least = 0) {
  Tensor wide = as(positions, ScalarType::Int64);
  if (!passes_everywhere(opyard::logical_and(wide >= least, wide < count))) refuse_bag_position(name, count);
  return wide;
}

/// The bag of each of `count` indices, or -1 for one after the last of `bags`.
Tensor bags_of_indices(const Tensor& offsets, std::int64_t count, std::int64_t bags) {
  const Tensor starts = as(offsets, ScalarType::Int64);
  const Tensor gaps = opyard::diff(opyard::constant_pad_nd(starts, {0, 1}, count));
  if (!passes_everywhere(opyard::cat({opyard::slice(starts, 0, 0, 1) == 0, starts >= 0, gaps >= 0})))
    refuse_bag_offsets(count);
  const Tensor positions = opyard::arange(count, {ScalarType::Int64, offsets.device()});
  const Tensor found = opyard::searchsorted(starts, positions, false, /*right=*/true) - 1;
  return opyard::masked_fill(found, found == bags, -1);
}

/// `offset2bag`, with the spare bag `bags` for each index that is padding or in none.
Tensor bags_or_spare(const Tensor& offset2bag, const Tensor& indices, std::int64_t padding_idx,
                     std::int64_t bags) {
  const Tensor own = checked_below("offset2bag", offset2bag, bags, -1);
  return opyard::masked_fill(own, opyard::logical_or(own < 0, indices == padding_idx), bags);
}

/// How often each of the numbers below `count` occurs.
Tensor occurrences(const Tensor& numbers, std::int64_t count) {
  return opyard::scatter_add(opyard::zeros({count}, {ScalarType::Int64, numbers.device()}), 0, numbers,
                             opyard::ones_like(numbers));
}

Tensor with_a_spare_row(const Tensor& matrix) { return opyard::constant_pad_nd(matrix, {0, 0, 0, 1}); }

/// The largest of the `rows` in each bag and in the spare one, and which of `indices` first has it.
std::pair<Tensor, Tensor> largest_in_bags(const Tensor& blank, const Tensor& rows, const Tensor& bags,
                                          const Tensor& indices) {
  const std::int64_t count = rows.size(0);
  const Tensor targets = opyard::expand(opyard::unsqueeze(bags, 1), rows.sizes());
  const Tensor largest = opyard::scatter_reduce(blank, 0, targets, rows, "amax", /*include_self=*/false);
  const Tensor wins = opyard::logical_or(rows == opyard::index_select(largest, 0, bags), opyard::isnan(rows));
  const Tensor positions = opyard::unsqueeze(opyard::arange(count, {ScalarType::Int64, rows.device()}), 1);
  const Tensor first =
      opyard::scatter_reduce(opyard::full(blank.sizes(), count, {ScalarType::Int64, rows.device()}), 0,
                             targets, opyard::where(wins, positions, count), "amin");
  const Tensor winners =
      opyard::index_select(opyard::constant_pad_nd(indices, {0, 1}), 0, opyard::flatten(first));
  return {largest, opyard::view(winners, blank.sizes())};
}

}  // namespace

Bags embedding_bag_forward(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                           bool /*scale_grad_by_freq*/, std::int64_t mode, bool /*sparse*/,
                           OptionalTensor per_sample_weights, bool include_last_offset,
                           std::int64_t padding_idx) {
  const EmbeddingBagPlan plan = plan_embedding_bag(weight, indices, offsets, mode, per_sample_weights,
                                                   include_last_offset, padding_idx);
  const std::int64_t count = plan.results[0].sizes[0];
  const Tensor offset2bag = bags_of_indices(offsets, indices.numel(), count);
  const Tensor listed = checked_below("indices", indices, weight.size(0));
  const Tensor bags = bags_or_spare(offset2bag, listed, plan.padding_idx, count);
  Tensor rows = widened(opyard::index_select(weight, 0, listed));
  if (per_sample_weights) rows = rows * opyard::unsqueeze(*per_sample_weights, 1);

  const Tensor sizes = occurrences(bags, count + 1) * (plan.mode == BagMode::Sum ? 0 : 1);
  Tensor totals = opyard::zeros({count + 1, weight.size(1)}, {rows.dtype(), rows.device()});
  Tensor sources = sizes;
  if (plan.mode == BagMode::Max) {
    std::tie(totals, sources) = largest_in_bags(totals, rows, bags, listed);
  } else {
    totals = opyard::index_add(totals, 0, bags, rows);
  }
  if (plan.mode == BagMode::Mean) totals = totals / opyard::unsqueeze(opyard::clamp(sizes, 1), 1);
  const auto result = [&](const Tensor& all, std::size_t i) {
    return opyard::to(opyard::slice(all, 0, 0, plan.results[i].sizes[0]), plan.results[i].dtype, false,
                      /*copy=*/true, MemoryFormat::Contiguous);
  };
  return {result(totals, 0), result(offset2bag, 1), result(sizes, 2), result(sources, 3)};
}

Bags embedding_bag_forward_only(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                                bool scale_grad_by_freq, std::int64_t mode, bool sparse,
                                OptionalTensor per_sample_weights, bool include_last_offset,
                                std::int64_t padding_idx) {
  return opyard::_embedding_bag(weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                                per_sample_weights, include_last_offset, padding_idx);
}

Bags embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                   bool scale_grad_by_freq, std::int64_t mode, bool sparse, OptionalTensor per_sample_weights,
                   bool include_last_offset) {
  return opyard::_embedding_bag(weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                                per_sample_weights, include_last_offset);
}

Bags embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                   bool scale_grad_by_freq, std::int64_t mode, bool sparse, OptionalTensor per_sample_weights,
                   bool include_last_offset, std::optional<std::int64_t> padding_idx) {
  std::int64_t padding = -1;
  if (padding_idx && weight.dim() > 0) {
    const std::int64_t rows = weight.size(0);
    OPYARD_CHECK(*padding_idx >= -rows && *padding_idx < rows,
                 "'padding_idx' is {}, but must be from {} to {}", *padding_idx, -rows, rows - 1);
    padding = *padding_idx + (*padding_idx < 0 ? rows : 0);
  }
  return opyard::_embedding_bag(weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                                per_sample_weights, include_last_offset, padding);
}

Tensor embedding_bag_backward(const Tensor& grad, const Tensor& indices, const Tensor& offsets,
                              const Tensor& offset2bag, const Tensor& bag_size, const Tensor& maximum_indices,
                              std::int64_t num_weights, bool scale_grad_by_freq, std::int64_t mode,
                              bool sparse, OptionalTensor per_sample_weights, std::int64_t padding_idx) {
  OPYARD_CHECK(!sparse, "'sparse' asks for a sparse gradient, but there are only dense ones");
  check_bag_positions("offsets", offsets);
  const bool is_given = offset2bag.numel() > 0 || grad.dim() == 0;
  return opyard::_embedding_bag_dense_backward(
      grad, indices, is_given ? offset2bag : bags_of_indices(offsets, indices.numel(), grad.size(0)),
      bag_size, maximum_indices, num_weights, scale_grad_by_freq, mode, per_sample_weights, padding_idx);
}

Tensor embedding_bag_dense_backward(const Tensor& grad, const Tensor& indices, const Tensor& offset2bag,
                                    const Tensor& bag_size, const Tensor& maximum_indices,
                                    std::int64_t num_weights, bool scale_grad_by_freq, std::int64_t mode,
                                    OptionalTensor per_sample_weights, std::int64_t padding_idx) {
  const BagMode how = checked_bag_mode(mode);
  check_dtype("grad", grad.dtype(), dtypes::floating);
  OPYARD_CHECK(grad.dim() == 2, "'grad' must be a matrix, but has shape {}", grad.sizes());
  check_size({num_weights, grad.size(1)}, ScalarType::Float64);
  const std::int64_t count = grad.size(0);
  check_bag_positions("bag_size", bag_size);
  check_dtype("maximum_indices", maximum_indices.dtype(), ScalarType::Int32 | ScalarType::Int64);
  if (per_sample_weights) check_same_dtype("grad", grad, "per_sample_weights", *per_sample_weights);
  if (how != BagMode::Sum) check_shape("bag_size", bag_size, {count});
  Tensor terms = widened(grad);
  if (how == BagMode::Max) {
    check_shape("maximum_indices", maximum_indices, grad.sizes());
    const Tensor blank = opyard::zeros({num_weights, grad.size(1)}, {terms.dtype(), terms.device()});
    if (num_weights == 0) return as(blank, grad.dtype());
    terms = opyard::masked_fill(terms, opyard::unsqueeze(bag_size == 0, 1), 0);
    const Tensor sources = checked_below("maximum_indices", maximum_indices, num_weights);
    return as(opyard::scatter_add_(blank, 0, sources, terms), grad.dtype());
  }

  // This too is a bag: each row of the table sums the gradients of the bags that list it.
  check_bag_positions("indices", indices);
  check_bag_positions("offset2bag", offset2bag);
  check_shape("offset2bag", offset2bag, indices.sizes());
  if (how == BagMode::Mean) terms = terms / opyard::unsqueeze(opyard::clamp(bag_size, 1), 1);
  const Tensor listed = checked_below("indices", indices, num_weights);
  const Tensor order = opyard::argsort(listed);
  const Tensor frequencies = occurrences(listed, num_weights);
  std::optional<Tensor> factors;
  if (per_sample_weights) {
    check_shape("per_sample_weights", *per_sample_weights, indices.sizes());
    factors = opyard::index_select(as(*per_sample_weights, terms.dtype()), 0, order);
  }
  Tensor sums = std::get<0>(opyard::_embedding_bag(
      with_a_spare_row(terms),
      opyard::index_select(bags_or_spare(offset2bag, listed, padding_idx, count), 0, order),
      opyard::cumsum(frequencies, 0) - frequencies, false, 0, false, factors, false, /*padding_idx=*/count));
  if (scale_grad_by_freq) sums = sums / opyard::unsqueeze(opyard::clamp(frequencies, 1), 1);
  return as(sums, grad.dtype());
}

Tensor sample_weights_backward(const Tensor& grad, const Tensor& weight, const Tensor& indices,
                               const Tensor& offsets, const Tensor& offset2bag, std::int64_t mode,
                               std::int64_t padding_idx) {
  check_sample_weights_backward(grad, weight, indices, offsets, offset2bag, mode);
  const std::int64_t count = grad.size(0);
  const Tensor listed = checked_below("indices", indices, weight.size(0));
  const Tensor bags =
      bags_or_spare(offset2bag.numel() > 0 ? offset2bag : bags_of_indices(offsets, indices.numel(), count),
                    listed, padding_idx, count);
  const Tensor products = opyard::index_select(with_a_spare_row(widened(grad)), 0, bags) *
                          opyard::index_select(weight, 0, listed);
  return as(opyard::masked_fill(opyard::sum(products, {1}), bags == count, 0), grad.dtype());
}

const Tensor& embedding_renorm(const Tensor& self, const Tensor& indices, double max_norm, double norm_type) {
  check_dtype("self", self.dtype(), dtypes::floating);
  OPYARD_CHECK(self.dim() == 2, "'self' must be a matrix, but has shape {}", self.sizes());
  check_dtype("indices", indices.dtype(), ScalarType::Int32 | ScalarType::Int64);
  OPYARD_CHECK(max_norm >= 0 && norm_type > 0,
               "'max_norm' must be 0 or more and 'norm_type' positive, but they are {} and {}", max_norm,
               norm_type);
  const Tensor listed = opyard::reshape(indices, {indices.numel()});
  if (listed.numel() > self.size(0)) {
    // Then rows repeat, and one pass over the table costs less.
    const TensorOptions flags{ScalarType::Bool, self.device()};
    const Tensor is_listed = opyard::zeros({self.size(0), 1}, flags);
    opyard::index_put_(is_listed, {listed}, opyard::ones({}, flags));
    return opyard::copy_(self, opyard::where(is_listed, opyard::renorm(self, norm_type, 0, max_norm), self));
  }
  // A row that is listed twice is written twice, with the same elements.
  return opyard::index_put_(self, {listed},
                            opyard::renorm(opyard::index(self, {listed}), norm_type, 0, max_norm));
}

}  // namespace opyard::kernels::composite
