#include "kernels/derivatives/indexing.h"

#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/flip.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/index.h>
#include <opyard/aten/ops/index_copy.h>
#include <opyard/aten/ops/index_fill.h>
#include <opyard/aten/ops/index_put.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/scatter_reduce.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sort.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/kernel/dims.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/derivatives/factories.h"
#include "kernels/derivatives/logic.h"

namespace opyard::autograd {
namespace {

/// The indexing operators take a 0-dim tensor for a vector of one element.
Tensor as_vector(const Tensor& tensor) { return tensor.dim() == 0 ? unsqueeze(tensor, 0) : tensor; }

/// `corner`, with zeros after it in each dimension until it has the shape of `model`.
Tensor padded(const Tensor& corner, const Tensor& model) {
  if (corner.numel() == 0) return zeros_of(model.sizes(), corner);
  if (corner.numel() == model.numel()) return reshape(corner, model.sizes());
  const Tensor known = as_vector(corner);
  std::vector<std::int64_t> pad;
  for (std::int64_t dim = model.dim(); dim-- > 0;)
    pad.insert(pad.end(), {0, model.size(dim) - known.size(dim)});
  return constant_pad_nd(known, pad);
}

/// The part of `src` that a scatter reads.
Tensor read_part(const Tensor& src, const Tensor& index) {
  Tensor part = as_vector(src);
  for (std::int64_t dim = 0; dim < part.dim(); ++dim) part = slice(part, dim, 0, as_vector(index).size(dim));
  return reshape(part, index.sizes());
}

/// Another number for each element. Written as the values were, these show which of them stayed.
Tensor numbered(const Tensor& like) {
  return reshape(arange(like.numel(), {.device = like.device()}), like.sizes());
}

Tensor no_numbers(const Tensor& like) { return zeros_like(like, {.dtype = ScalarType::Int64}); }

/// For each of `factors`, the product of those before it along `dim` that have its `group`. Equal groups are
/// adjacent. Each step doubles the distance that is covered.
Tensor products_before(const Tensor& factors, const Tensor& group, std::int64_t dim) {
  const std::int64_t length = factors.size(dim);
  const auto shifted = [&](const Tensor& values, std::int64_t distance) {
    const Tensor differs = slice(group, dim, distance) != slice(group, dim, 0, length - distance);
    const Tensor earlier = masked_fill(slice(values, dim, 0, length - distance), differs, 1);
    return cat({ones_like(slice(values, dim, 0, distance)), earlier}, dim);
  };
  Tensor products = shifted(factors, 1);
  for (std::int64_t distance = 1; distance < length - 1; distance *= 2)
    products = products * shifted(products, distance);
  return products;
}

/// For each of `values`, the product of the others that meet it. It only multiplies, so zeros need no care at
/// any order.
Tensor products_of_others(const Tensor& values, std::int64_t dim, const Tensor& index) {
  const auto [group, order] = sort(as_vector(index), dim);
  const Tensor factors = gather(as_vector(values), dim, order);
  const Tensor after = flip(products_before(flip(factors, {dim}), flip(group, {dim}), dim), {dim});
  const Tensor others = products_before(factors, group, dim) * after;
  return reshape(scatter_add(zeros_like(others), dim, order, others), index.sizes());
}

}  // namespace

Tensor picked_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim, const Tensor& index,
                       bool keepdim) {
  const Tensor none = zeros_of(model.sizes(), grad);
  if (keepdim || model.dim() == 0) return scatter_add(none, dim, index, grad);
  return scatter_add(none, dim, unsqueeze(index, dim), unsqueeze(grad, dim));
}

Tensor put_gradient(const Tensor& grad, const Indices& indices, bool accumulate) {
  Tensor gradient = index(grad, indices);
  if (accumulate) return gradient;
  const Tensor numbers = numbered(gradient);
  return only_where(index(index_put(no_numbers(grad), indices, numbers), indices) == numbers, gradient);
}

Tensor scattered_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim, const Tensor& index,
                          bool accumulate) {
  const Tensor gradient = gather(grad, dim, index);
  if (accumulate) return padded(gradient, model);
  const Tensor numbers = numbered(gradient);
  const Tensor stayed = gather(scatter(no_numbers(grad), dim, index, numbers), dim, index) == numbers;
  return padded(only_where(stayed, gradient), model);
}

Gradients scatter_reduce_gradients(const Tensor& grad, const Tensor& self, std::int64_t dim,
                                   const Tensor& index, const Tensor& src, std::string_view reduce,
                                   bool include_self, const Tensor& result) {
  if (index.numel() == 0) return std::tuple(grad, zeros_like(src));
  const Tensor values = read_part(src, index);
  const Tensor everywhere = ones_like(self, {.dtype = ScalarType::Bool});
  const Tensor self_counts = include_self ? everywhere : scatter(everywhere, dim, index, false);
  if (reduce == "prod") {
    // In float64, a partial product of narrower factors stays in range far longer.
    const Tensor start = masked_fill(to(self, ScalarType::Float64), logical_not(self_counts), 1);
    const Tensor factors = to(values, ScalarType::Float64);
    return std::tuple(
        only_where(self_counts, grad * scatter_reduce(ones_like(start), dim, index, factors, "prod")),
        padded(gather(grad * start, dim, index) * products_of_others(factors, dim, index), src));
  }
  // All that count, or for an extreme all that equal it, have one share each.
  const bool is_extreme = reduce == "amax" || reduce == "amin";
  const Tensor self_shares =
      is_extreme ? logical_and(self_counts, logical_or(self == result, isnan(self))) : self_counts;
  const Tensor src_shares = is_extreme ? logical_or(values == gather(result, dim, index), isnan(values))
                                       : ones_like(values, {.dtype = ScalarType::Bool});
  const Tensor share = reduce == "sum" ? grad
                                       : grad / scatter_add(to(self_shares, ScalarType::Int64), dim, index,
                                                            to(src_shares, ScalarType::Int64));
  return std::tuple(only_where(self_shares, share),
                    padded(only_where(src_shares, gather(share, dim, index)), src));
}

Tensor copied_slices_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim,
                              const Tensor& index) {
  const Tensor table = as_vector(grad);
  const Tensor list = reshape(index, {index.numel()});
  const Tensor numbers = arange(index.numel(), {.device = grad.device()});
  const Tensor last = index_copy(zeros_of({table.size(dim)}, numbers), 0, list, numbers);
  Dims sizes(table.sizes().size(), 1);
  sizes[checked_dim("dim", dim, table.dim())] = index.numel();
  const Tensor stayed = reshape(index_select(last, 0, list) == numbers, sizes);
  return reshape(only_where(stayed, index_select(table, dim, list)), model.sizes());
}

Tensor filled_gradient(const Tensor& grad, std::int64_t dim, const Tensor& index) {
  return sum(only_where(index_fill(zeros_like(grad, {.dtype = ScalarType::Bool}), dim, index, true), grad));
}

}  // namespace opyard::autograd
