// Kernels that work out which entries the result has, and leave the numbers to the dense operators. So a
// dtype is taken, promoted or refused as it is there.

#include <algorithm>
#include <bitset>
#include <iterator>
#include <optional>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/alias.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/index.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/unbind.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/aten/ops/zeros.h>

#include "sparse/coo.h"

namespace opyard::plugins::sparse {
namespace {

/// The values of a coalesced tensor at these ascending places, with zeros where it has no entry.
Tensor values_at(const Coo& coo, const Integers& places) {
  const std::span own = coo.place_list();
  Integers entries(places.size(), coo.count());
  std::size_t next = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    while (next < own.size() && own[next] < places[i]) ++next;
    if (next < own.size() && own[next] == places[i]) entries[i] = static_cast<int64_t>(next);
  }
  const Tensor zero = zeros(coo.values_shape(1), {.dtype = coo.values.dtype()});
  return index_select(cat({coo.values, zero}), 0, tensor_of(entries));
}

std::pair<Coo, Coo> coalesced_pair(const Tensor& self, const Tensor& other) {
  OPYARD_CHECK(
      self.sizes() == other.sizes() && coo_of(self).sparse_dim == coo_of(other).sparse_dim,
      "sparse tensors do not broadcast, but 'self' has shape {} with {} sparse dimensions, and 'other' has "
      "{} with {}",
      self.sizes(), coo_of(self).sparse_dim, other.sizes(), coo_of(other).sparse_dim);
  return {coalesced(coo_of(self)), coalesced(coo_of(other))};
}

Tensor with_entries(const Coo& model, Tensor places, Tensor values) {
  return make_sparse({model.sizes, model.sparse_dim, std::move(places), std::move(values), true});
}

Tensor sparse_add(const Tensor& self, const Tensor& other, Scalar alpha) {
  if (!is_sparse(self)) return add(self, to_dense(coo_of(other)), alpha);
  if (!is_sparse(other)) return add(to_dense(coo_of(self)), other, alpha);
  const auto [a, b] = coalesced_pair(self, other);
  Integers places;
  std::ranges::set_union(a.place_list(), b.place_list(), std::back_inserter(places));
  return with_entries(a, tensor_of(places), add(values_at(a, places), values_at(b, places), alpha));
}

/// The values of a dense tensor of the same shape, at each entry.
Tensor values_under(const Coo& coo, const Tensor& dense) {
  const std::vector<Tensor> rows = unbind(indices_of(coo));
  if (rows.empty()) return index_select(unsqueeze(dense, 0), 0, coo.places);
  return index(dense, {rows.begin(), rows.end()});
}

Tensor mul_by_dense(const Tensor& sparse, const Tensor& dense) {
  const Coo coo = coalesced(coo_of(sparse));
  // A tensor of no dimensions promotes as a number does, so it stays one.
  if (dense.dim() == 0 && sparse.dim() > 0) return with_entries(coo, coo.places, mul(coo.values, dense));
  OPYARD_CHECK(broadcasts_to(dense.sizes(), sparse.sizes()),
               "the dense argument has shape {}, which does not broadcast to the sparse one's, {}",
               dense.sizes(), sparse.sizes());
  return with_entries(coo, coo.places, mul(coo.values, values_under(coo, expand(dense, sparse.sizes()))));
}

Tensor sparse_mask(const Tensor& self, const Tensor& mask) {
  OPYARD_CHECK(is_sparse(mask), "'mask' must be sparse. Call to_sparse on it first.");
  OPYARD_CHECK(self.sizes() == mask.sizes(), "'self' has shape {}, but 'mask' has {}", self.sizes(),
               mask.sizes());
  if (is_sparse(self)) {
    const auto [own, kept] = coalesced_pair(self, mask);
    const std::span places = kept.place_list();
    return with_entries(kept, kept.places, values_at(own, {places.begin(), places.end()}));
  }
  Coo coo = coo_of(mask);
  coo.values = values_under(coo, self);
  return make_sparse(std::move(coo));
}

Tensor sparse_mul(const Tensor& self, const Tensor& other) {
  if (!is_sparse(self)) return mul_by_dense(other, self);
  if (!is_sparse(other)) return mul_by_dense(self, other);
  const auto [a, b] = coalesced_pair(self, other);
  Integers places;
  std::ranges::set_intersection(a.place_list(), b.place_list(), std::back_inserter(places));
  return with_entries(a, tensor_of(places), mul(values_at(a, places), values_at(b, places)));
}

Tensor sparse_mul_scalar(const Tensor& self, Scalar other) {
  const Coo coo = coalesced(coo_of(self));
  return with_entries(coo, coo.places, mul(coo.values, other));
}

Tensor sparse_transpose(const Tensor& self, int64_t dim0, int64_t dim1) {
  dim0 = static_cast<int64_t>(checked_dim("dim0", dim0, self.dim()));
  dim1 = static_cast<int64_t>(checked_dim("dim1", dim1, self.dim()));
  Coo coo = coo_of(self);
  if (dim0 == dim1) return alias(self);
  OPYARD_CHECK(std::max(dim0, dim1) < coo.sparse_dim,
               "dimensions {} and {} must both be sparse, but only the first {} of 'self' are", dim0, dim1,
               coo.sparse_dim);
  std::vector<Tensor> rows = unbind(indices_of(coo));
  std::swap(rows[dim0], rows[dim1]);
  std::swap(coo.sizes[dim0], coo.sizes[dim1]);
  coo.places = places_of(stack(rows), coo.sizes);
  coo.coalesced = false;
  return make_sparse(std::move(coo));
}

Tensor sparse_t(const Tensor& self) {
  OPYARD_CHECK(self.dim() <= 2, "'self' has shape {}, with more than 2 dimensions. Use transpose.",
               self.sizes());
  return sparse_transpose(self, 0, -1);
}

Tensor sparse_sum(const Tensor& self, std::optional<ScalarType> dtype) {
  return sum(coalesced(coo_of(self)).values, dtype);
}

/// The result is sparse unless every sparse dimension is summed.
Tensor sparse_sum_dims(const Tensor& self, OptionalIntList dims, bool keepdim,
                       std::optional<ScalarType> dtype) {
  std::bitset<max_dims> is_summed = checked_dims("dim", dims.value_or(IntList()), self.dim());
  if (is_summed.none()) is_summed.set();
  const Coo coo = coalesced(coo_of(self));
  const Tensor indices = indices_of(coo);
  Coo result;
  Integers kept_rows;
  // A dimension of size 1 is always among them, so that the dense sum chooses the dtype.
  Integers value_dims{1};
  bool stays_sparse = false;
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    const bool is_sparse_dim = dim < coo.sparse_dim;
    stays_sparse |= is_sparse_dim && !is_summed[dim];
    if (is_summed[dim] && is_sparse_dim) zero_(select(indices, 0, dim));
    if (is_summed[dim] && !is_sparse_dim) value_dims.push_back(dim - coo.sparse_dim + 2);
    if (is_summed[dim] && !keepdim) continue;
    result.sizes.push_back(is_summed[dim] ? 1 : self.size(dim));
    if (is_sparse_dim) kept_rows.push_back(dim);
  }
  if (!stays_sparse) {
    value_dims.push_back(0);
    return reshape(sum(unsqueeze(coo.values, 1), IntList(value_dims), false, dtype), result.sizes);
  }
  result.sparse_dim = std::ssize(kept_rows);
  result.places = places_of(index_select(indices, 0, tensor_of(kept_rows)), result.sizes);
  result.values = reshape(sum(unsqueeze(coo.values, 1), IntList(value_dims), false, dtype),
                          result.values_shape(coo.count()));
  return make_sparse(coalesced(result));
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, SparseCPU, m) {
  m.def("sparse_mask(Tensor self, Tensor mask) -> Tensor", sparse_mask);

  m.impl("add.Tensor", sparse_add);
  m.impl("mul.Tensor", sparse_mul);
  m.impl("mul.Scalar", sparse_mul_scalar);
  m.impl("transpose.int", sparse_transpose);
  m.impl("t", sparse_t);
  m.impl("sum", sparse_sum);
  m.impl("sum.dim_IntList", sparse_sum_dims);
}

}  // namespace opyard::plugins::sparse
