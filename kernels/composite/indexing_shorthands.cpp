// The operators that index through a call of another.

#include <algorithm>
#include <optional>
#include <vector>

#include <aten/kernels/indexing.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/empty.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/fill.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/index.h>
#include <opyard/aten/ops/index_put.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/lt.h>
#include <opyard/aten/ops/masked_select.h>
#include <opyard/aten/ops/max.h>
#include <opyard/aten/ops/nonzero.h>
#include <opyard/aten/ops/remainder.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/unbind.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/indexing.h"
#include "kernels/composite/views.h"
#include "kernels/plans/indexing.h"
#include "kernels/plans/selection.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// A table and its indices, which pick the elements that some numbers name in row-major order.
struct FlatPick {
  Tensor table;
  std::vector<std::optional<Tensor>> indices;
};

/// Whether a contiguous copy of `self` costs less than taking each of `index` apart.
bool is_worth_copying(const Tensor& self, const Tensor& index) {
  return !self.is_contiguous() && index.numel() > self.numel() / 32;
}

/// The table shares the elements of `self`.
FlatPick flat_pick(const Tensor& self, const Tensor& index) {
  check_positions("index", index, self);
  OPYARD_CHECK(self.numel() > 0 || index.numel() == 0, "'index' picks from 'self', which is empty");
  Tensor rest = moved_beside(index, self);
  if (self.is_contiguous() || self.numel() == 0) return {opyard::reshape(self, {self.numel()}), {rest}};
  // The first position is in bounds just if the number is, counted from either end.
  FlatPick pick{self, std::vector<std::optional<Tensor>>(self.sizes().size())};
  for (std::size_t dim = self.sizes().size() - 1; dim > 0; --dim) {
    pick.indices[dim] = opyard::remainder(rest, self.sizes()[dim]);
    rest = opyard::div(rest, self.sizes()[dim], "floor");
  }
  pick.indices[0] = rest;
  return pick;
}

Tensor put_source(const Tensor& self, const Tensor& index, const Tensor& source) {
  check_same_dtype("self", self, "source", source);
  OPYARD_CHECK(source.numel() == index.numel(), "'source' has {} elements, but 'index' has {}",
               source.numel(), index.numel());
  return opyard::reshape(source, index.sizes());
}

}  // namespace

Tensor take(const Tensor& self, const Tensor& index) {
  const auto [table, indices] =
      flat_pick(is_worth_copying(self, index) ? opyard::contiguous(self) : self, index);
  return opyard::contiguous(opyard::index(table, indices));
}

Tensor take_along_dim(const Tensor& self, const Tensor& indices, std::optional<std::int64_t> dim) {
  check_positions("indices", indices, self);
  if (!dim) return composite::take(self, opyard::reshape(indices, {indices.numel()}));
  const std::size_t along = checked_dim("dim", *dim, self.dim());
  OPYARD_CHECK(indices.dim() == self.dim(),
               "'indices' has shape {}, but must have as many dimensions as 'self', of shape {}",
               indices.sizes(), self.sizes());
  Dims sizes(self.sizes());
  if (self.dim() > 0) sizes[along] = 1;
  OPYARD_CHECK(broadcast_with(sizes, indices.sizes()),
               "'self' has shape {} and 'indices' {}, which do not broadcast in the other dimensions",
               self.sizes(), indices.sizes());
  const std::int64_t length = extent_of(self, along);
  const Tensor positions = opyard::expand(opyard::add(indices, opyard::lt(indices, 0), length), sizes);
  if (self.dim() > 0) sizes[along] = length;
  return opyard::gather(opyard::expand(self, sizes), *dim, positions);
}

Tensor put(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate) {
  Tensor result = opyard::clone(self);
  return put_in_place(result, index, source, accumulate);
}

const Tensor& put_in_place(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate) {
  if (is_worth_copying(self, index))
    return opyard::copy_(self, put_in_place(opyard::contiguous(self), index, source, accumulate));
  const auto [table, indices] = flat_pick(self, index);
  opyard::index_put_(table, indices, put_source(self, index, source), accumulate);
  return self;
}

const Tensor& index_put_impl(const Tensor& self, OptionalTensorList indices, const Tensor& values,
                             bool accumulate, bool /*unsafe*/) {
  opyard::index_put_(self, indices, values, accumulate);
  return self;
}

Tensor unsafe_index(const Tensor& self, OptionalTensorList indices) { return opyard::index(self, indices); }

Tensor unsafe_index_put(const Tensor& self, OptionalTensorList indices, const Tensor& values,
                        bool accumulate) {
  return opyard::index_put(self, indices, values, accumulate);
}

Tensor masked_scatter_backward(const Tensor& grad_output, const Tensor& mask, IntList sizes) {
  check_size(sizes, grad_output.dtype());
  const Tensor taken = opyard::masked_select(grad_output, mask);
  const std::int64_t count = count_of(sizes);
  OPYARD_CHECK(taken.numel() <= count, "'mask' picks {} elements, but 'sizes' is only {}", taken.numel(),
               sizes);
  return opyard::view(opyard::constant_pad_nd(taken, {0, count - taken.numel()}), sizes);
}

Tensor one_hot(const Tensor& self, std::int64_t num_classes) {
  check_dtype("self", self.dtype(), ScalarType::Int64);
  OPYARD_CHECK(num_classes > 0 || (num_classes == -1 && self.numel() > 0),
               "'num_classes' is {}, but must be positive, or -1 for a 'self' that has elements",
               num_classes);
  Dims sizes(self.sizes());
  sizes.push_back(num_classes > 0
                      ? num_classes
                      : checked_sum(std::max<std::int64_t>(opyard::item(opyard::max(self)).to_int(), 0), 1));
  Tensor result = opyard::zeros(sizes, {self.dtype(), self.device()});
  try {
    opyard::scatter_(result, -1, opyard::unsqueeze(self, -1), 1);
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("each element of 'self' must be from 0 to {}.\n  {}", result.size(-1) - 1, error.what());
  }
  return result;
}

Tensor argwhere(const Tensor& self) { return opyard::nonzero(self); }

std::vector<Tensor> nonzero_numpy(const Tensor& self) {
  return opyard::unbind(opyard::nonzero(self.dim() == 0 ? opyard::unsqueeze(self, 0) : self), 1);
}

Tensor nonzero_static(const Tensor& self, std::int64_t size, std::int64_t fill_value) {
  check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  OPYARD_CHECK(size >= 0, "'size' cannot be negative, but is {}", size);
  Tensor result = opyard::empty({size, self.dim()}, {ScalarType::Int64, self.device()});
  if (result.numel() == 0 || self.device().type() == DeviceType::Meta) return result;
  const Tensor found = opyard::nonzero(self);
  const std::int64_t count = std::min(size, found.size(0));
  opyard::copy_(part_of(result, 0, 0, count), part_of(found, 0, 0, count));
  opyard::fill_(part_of(result, 0, count, size - count), fill_value);
  return result;
}

}  // namespace opyard::kernels::composite
