#include "kernels/plans/indexing.h"

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// The dispatcher lets a 0-dim CPU tensor mix with others, but the one that is indexed decides the device.
void check_beside(std::string_view name, const Tensor& tensor, const Tensor& indexed) {
  OPYARD_CHECK(tensor.device() == indexed.device() || tensor.device().is_cpu(),
               "'{}' is on {}, but the tensor that is indexed is on {}", name, tensor.device(),
               indexed.device());
}

void check_values(std::string_view name, const Tensor& values, const Tensor& self) {
  check_same_dtype("self", self, name, values);
  check_beside(name, values, self);
}

/// For one value that is converted to the dtype of `self`. It must fit, which only one on the CPU can show.
void check_single_value(std::string_view name, const Tensor& value, const Tensor& self) {
  check_beside(name, value, self);
  const bool may_lose = dtypes_in(DtypeCategory::Integer).contains(self.dtype()) || is_complex(value.dtype());
  if (may_lose && value.dtype() != self.dtype() && value.device().is_cpu())
    check_value(name, only_element(value), self.dtype());
}

/// `index` must have the rank of `tensor`, and be no larger in any dimension but `free`.
void check_covers(std::string_view name, const Tensor& tensor, const Tensor& index,
                  std::optional<std::size_t> free) {
  const auto rank = [](const Tensor& x) { return std::max<std::size_t>(x.sizes().size(), 1); };
  OPYARD_CHECK(rank(index) == rank(tensor),
               "'index' has shape {}, but must have as many dimensions as '{}', of shape {}", index.sizes(),
               name, tensor.sizes());
  for (std::size_t dim = 0; dim < rank(index); ++dim) {
    OPYARD_CHECK(dim == free || extent_of(index, dim) <= extent_of(tensor, dim),
                 "'index' has shape {}, but in dimension {} must be no larger than '{}', of shape {}",
                 index.sizes(), dim, name, tensor.sizes());
  }
}

void add_dim(Selection& selection, std::int64_t size, std::int64_t table_dim = Selection::no_dim) {
  selection.sizes.push_back(size);
  selection.table_dims.push_back(table_dim);
}

void add_subscript(Selection& selection, const Tensor& positions, std::size_t dim) {
  selection.list[selection.count++] = {&positions, dim};
}

/// What `gather` reads and `scatter` writes. As in PyTorch, an empty `index` may have any shape and dtype.
void select_along(Selection& selection, const Tensor& self, std::int64_t dim, const Tensor& index) {
  const std::size_t along = checked_dim("dim", dim, self.dim());
  for (std::int64_t i = 0; i < index.dim(); ++i)
    add_dim(selection, index.size(i), i == static_cast<std::int64_t>(along) ? Selection::no_dim : i);
  if (index.numel() == 0) return;
  check_positions("index", index, self);
  check_covers("self", self, index, along);
  selection.name = "index";
  selection.positions_end = selection.sizes.size();
  add_subscript(selection, index, along);
}

/// The slices of `self` that a vector lists. With `any_count`, it may list a 0-dim `self` other than once.
void select_slices(Selection& selection, const Tensor& self, std::int64_t dim, const Tensor& index,
                   bool any_count = false) {
  const std::size_t along = checked_dim("dim", dim, self.dim());
  check_positions("index", index, self);
  OPYARD_CHECK(index.dim() <= 1, "'index' must be a vector, but has shape {}", index.sizes());
  if (self.dim() == 0 && any_count) add_dim(selection, index.numel());
  OPYARD_CHECK(self.dim() > 0 || any_count || index.numel() == 1,
               "'index' must have one element for a 0-dim 'self', but has {}", index.numel());
  for (std::int64_t i = 0; i < self.dim(); ++i) {
    i == static_cast<std::int64_t>(along) ? add_dim(selection, index.numel())
                                          : add_dim(selection, self.size(i), i);
  }
  selection.name = "index";
  selection.positions_end = along + 1;
  add_subscript(selection, index, along);
}

bool is_mask(const OptionalTensorList::value_type& index) {
  return index && (index->dtype() == ScalarType::Bool || index->dtype() == ScalarType::UInt8);
}

void check_mask(const Tensor& mask, const Tensor& self, std::size_t dim) {
  const std::size_t ndim = mask.sizes().size();
  OPYARD_CHECK(
      ndim > 0 && dim + ndim <= self.sizes().size() && mask.sizes() == self.sizes().subspan(dim, ndim),
      "'indices' holds a mask of shape {}, which must match 'self', {}, from dimension {} on", mask.sizes(),
      self.sizes(), dim);
  check_beside("indices", mask, self);
}

/// Lists the subscripts, and returns the shape to which they broadcast. A mask gives one for each of its
/// dimensions. With no `find`, those have no positions, and it is taken to pick one element, which broadcasts
/// with any others.
Dims list_subscripts(Selection& selection, std::vector<Tensor>& mask_positions, const Tensor& self,
                     OptionalTensorList indices, FindPositions find) {
  Dims shape;
  const auto widen = [&](IntList sizes) {
    OPYARD_CHECK(broadcast_with(shape, sizes),
                 "'indices' holds positions of the shapes {} and {}, which do not broadcast", shape, sizes);
  };
  std::size_t dim = 0;
  for (const auto& index : indices) {
    OPYARD_CHECK(dim != self.sizes().size(),
                 "'indices' covers more dimensions than 'self' has, whose shape is {}", self.sizes());
    if (!is_mask(index)) {
      if (index) {
        check_positions("indices", *index, self);
        widen(index->sizes());
        add_subscript(selection, *index, dim);
      }
      ++dim;
      continue;
    }
    check_mask(*index, self, dim);
    if (find == nullptr) {
      widen({index->numel() == 0 ? 0 : 1});
      for (std::int64_t i = 0; i < index->dim(); ++i) selection.list[selection.count++] = {nullptr, dim++};
      continue;
    }
    OPYARD_CHECK(index->device().type() != DeviceType::Meta,
                 "'indices' holds a mask, whose elements decide the shape, and meta has none");
    const Tensor found = find(*index);
    widen({found.size(0)});
    mask_positions.reserve(self.sizes().size());  // So that none moves.
    for (std::int64_t i = 0; i < index->dim(); ++i) {
      mask_positions.push_back(make_view(found, {found.size(0)}, {1}, i * found.size(0)));
      add_subscript(selection, mask_positions.back(), dim++);
    }
  }
  OPYARD_CHECK(selection.count > 0, "'indices' must hold at least one tensor");
  return shape;
}

/// What `index` reads and `index_put` writes, by NumPy's rules.
void select_by(Selection& selection, std::vector<Tensor>& mask_positions, const Tensor& self,
               OptionalTensorList indices, FindPositions find) {
  const Dims shape = list_subscripts(selection, mask_positions, self, indices, find);
  const std::span subscripts = selection.subscripts();
  check_rank(self.sizes().size() - subscripts.size() + shape.size());
  // Adjacent subscripts put their shape where they stand, and others put it first.
  const bool are_adjacent = subscripts.back().dim - subscripts.front().dim < subscripts.size();
  const std::size_t place = are_adjacent ? subscripts.front().dim : 0;
  const bool picks_any = std::ranges::count(shape, 0) == 0 &&
                         std::ranges::count(subscripts, nullptr, &Subscript::positions) == 0;
  for (std::size_t dim = 0, next = 0; dim < self.sizes().size(); ++dim) {
    if (dim == place) {
      for (const std::int64_t size : shape) add_dim(selection, size);
    }
    if (next == subscripts.size() || subscripts[next].dim != dim) {
      add_dim(selection, self.sizes()[dim], static_cast<std::int64_t>(dim));
      continue;
    }
    ++next;
    OPYARD_CHECK(!picks_any || self.sizes()[dim] > 0,
                 "'indices' picks from dimension {} of 'self', which is empty", dim);
  }
  selection.name = "indices";
  selection.wraps = true;
  selection.positions_end = place + shape.size();
  // As in PyTorch, positions that pick nothing have no bounds.
  if (selection.is_empty()) selection.count = 0;
}

/// Once the selection is known.
void spread_values(IndexPutPlan& plan) {
  const Tensor& values = *plan.values.tensor;
  const Dims& sizes = plan.selection.sizes;
  OPYARD_CHECK(plan.is_masked_fill || broadcasts_to(values.sizes(), sizes),
               "'values' has shape {}, which does not broadcast to that of the elements picked, {}",
               values.sizes(), sizes);
  plan.values.strides = plan.is_masked_fill ? Dims(sizes.size(), 0) : broadcast_strides(values, sizes.size());
}

void describe(TensorSpec& result, IntList sizes, const Tensor& self,
              Overwrites overwrites = Overwrites::Nothing) {
  result.sizes.assign(sizes);
  result.dtype = self.dtype();
  result.device = self.device();
  result.overwrites = overwrites;
}

/// All of the plan of `index_fill` but its value.
PutPlan plan_filled_slices(const Tensor& self, std::int64_t dim, const Tensor& index) {
  PutPlan plan;
  select_slices(plan.selection, self, dim, index, /*any_count=*/true);
  plan.selection.wraps = true;
  // As in PyTorch, positions that pick nothing have no bounds.
  if (plan.selection.is_empty()) plan.selection.count = 0;
  plan.result = TensorSpec(self);
  plan.result.overwrites = Overwrites::FirstInput;
  plan.values = {nullptr, Dims(plan.selection.sizes.size(), 0)};
  return plan;
}

ScatterMode scatter_mode(std::string_view reduce, const Tensor& self) {
  if (reduce == "sum") return ScatterMode::Sum;
  if (reduce == "prod") return ScatterMode::Product;
  if (reduce == "amax" || reduce == "max") return ScatterMode::Max;
  if (reduce == "amin" || reduce == "min") return ScatterMode::Min;
  OPYARD_CHECK(reduce == "mean", "'reduce' is '{}'. Use sum, prod, mean, amax or amin.", reduce);
  OPYARD_CHECK(self.dtype() != ScalarType::Bool,
               "'self' is bool, which has no mean. Convert it to a number.");
  return ScatterMode::Mean;
}

void check_bool_mask(const Tensor& mask) {
  OPYARD_CHECK(mask.dtype() == ScalarType::Bool, "'mask' must be bool, but is {}", mask.dtype());
}

}  // namespace

TakePlan plan_gather(const Tensor& self, std::int64_t dim, const Tensor& index) {
  TakePlan plan;
  select_along(plan.selection, self, dim, index);
  describe(plan.result, plan.selection.sizes, self);
  return plan;
}

TakePlan plan_index_select(const Tensor& self, std::int64_t dim, const Tensor& index) {
  TakePlan plan;
  select_slices(plan.selection, self, dim, index);
  describe(plan.result, plan.selection.sizes, self);
  return plan;
}

TakePlan plan_embedding(const Tensor& weight, const Tensor& indices) {
  OPYARD_CHECK(weight.dim() == 2, "'weight' must be a matrix, but has shape {}", weight.sizes());
  check_positions("indices", indices, weight);
  TakePlan plan;
  for (const std::int64_t size : indices.sizes()) add_dim(plan.selection, size);
  add_dim(plan.selection, weight.size(1), 1);
  plan.selection.name = "indices";
  plan.selection.positions_end = indices.sizes().size();
  add_subscript(plan.selection, indices, 0);
  describe(plan.result, plan.selection.sizes, weight);
  return plan;
}

TakePlan plan_index(const Tensor& self, OptionalTensorList indices, FindPositions find) {
  TakePlan plan;
  select_by(plan.selection, plan.mask_positions, self, indices, find);
  const bool keeps_dims = std::ranges::count(plan.selection.table_dims, Selection::no_dim) == 1 &&
                          plan.selection.sizes.size() == self.sizes().size();
  plan.result = {plan.selection.sizes, self.dtype(), self.device(),
                 keeps_dims ? apparent_format(self) : MemoryFormat::Contiguous};
  return plan;
}

IndexPutPlan plan_index_put(const Tensor& self, OptionalTensorList indices, const Tensor& values,
                            bool accumulate) {
  if (accumulate) check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  IndexPutPlan plan;
  plan.result = TensorSpec(self);
  plan.result.overwrites = Overwrites::FirstInput;
  plan.values.tensor = &values;
  plan.mode = accumulate ? ScatterMode::Sum : ScatterMode::Replace;
  plan.has_masks = std::ranges::any_of(indices, is_mask);
  select_by(plan.selection, plan.mask_positions, self, indices, nullptr);

  // As in PyTorch, one value under one mask is a fill, and so may have any dtype and rank.
  plan.is_masked_fill = plan.has_masks && !accumulate && values.numel() == 1 &&
                        std::ranges::count_if(indices, [](const auto& index) { return !!index; }) == 1;
  if (!plan.is_masked_fill) {
    check_values("values", values, self);
  } else {
    check_single_value("values", values, self);
  }
  if (!plan.has_masks) spread_values(plan);
  return plan;
}

IndexPutPlan without_masks(const IndexPutPlan& plan, const Tensor& self, OptionalTensorList indices,
                           FindPositions find) {
  IndexPutPlan known;
  known.values.tensor = plan.values.tensor;
  known.mode = plan.mode;
  known.is_masked_fill = plan.is_masked_fill;
  select_by(known.selection, known.mask_positions, self, indices, find);
  spread_values(known);
  return known;
}

PutPlan plan_scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                     ScatterMode mode) {
  PutPlan plan;
  select_along(plan.selection, self, dim, index);
  check_values("src", src, self);
  if (index.numel() > 0) check_covers("src", src, index, std::nullopt);
  describe(plan.result, self.sizes(), self, Overwrites::FirstInput);
  plan.values.tensor = &src;
  // A 0-dim tensor and a vector of one element stand for each other.
  plan.values.strides = src.dim() == index.dim() ? Dims(src.strides()) : Dims(index.sizes().size(), 0);
  plan.mode = mode;
  return plan;
}

PutPlan plan_scatter_value(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value,
                           ScatterMode mode) {
  PutPlan plan;
  plan.mode = mode;
  select_along(plan.selection, self, dim, index);
  // As in PyTorch, a value that is written nowhere need not fit.
  if (index.numel() > 0) check_value("value", value, self.dtype());
  describe(plan.result, self.sizes(), self, Overwrites::FirstInput);
  plan.values = {nullptr, Dims(index.sizes().size(), 0), index.numel() > 0 ? value : 0};
  return plan;
}

ScatterMode older_scatter_mode(std::string_view reduce) {
  OPYARD_CHECK(reduce == "add" || reduce == "multiply", "'reduce' is '{}'. Use add or multiply.", reduce);
  return reduce == "add" ? ScatterMode::Sum : ScatterMode::Product;
}

PutPlan plan_scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                            std::string_view reduce, bool include_self) {
  PutPlan plan = plan_scatter(self, dim, index, src, scatter_mode(reduce, self));
  plan.include_self = include_self;
  return plan;
}

PutPlan plan_put_slices(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                        ScatterMode mode) {
  PutPlan plan;
  select_slices(plan.selection, self, dim, index);
  check_values("source", source, self);
  const Dims& sizes = plan.selection.sizes;
  // A 0-dim tensor and a vector of one element stand for each other.
  const bool is_single = source.numel() == 1 && source.dim() <= 1 && self.dim() <= 1 && index.numel() == 1;
  OPYARD_CHECK(is_single || source.sizes() == IntList(sizes),
               "'source' has shape {}, but the slices that 'index' lists have shape {}", source.sizes(),
               sizes);
  describe(plan.result, self.sizes(), self, Overwrites::FirstInput);
  plan.values.tensor = &source;
  plan.values.strides = is_single ? Dims(sizes.size(), 0) : Dims(source.strides());
  plan.mode = mode;
  return plan;
}

PutPlan plan_index_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                          std::string_view reduce, bool include_self) {
  PutPlan plan = plan_put_slices(self, dim, index, source, scatter_mode(reduce, self));
  plan.include_self = include_self;
  return plan;
}

MaskedScatterPlan plan_masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  check_bool_mask(mask);
  check_beside("mask", mask, self);
  check_values("source", source, self);
  MaskedScatterPlan plan;
  describe(plan.result, broadcast_shape("self", self, "mask", mask), self, Overwrites::FirstInput);
  return plan;
}

PutPlan plan_index_fill(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value) {
  PutPlan plan = plan_filled_slices(self, dim, index);
  check_value("value", value, self.dtype());
  plan.values.number = value;
  return plan;
}

PutPlan plan_index_fill(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& value) {
  PutPlan plan = plan_filled_slices(self, dim, index);
  OPYARD_CHECK(value.dim() == 0, "'value' must have no dimensions, but has shape {}", value.sizes());
  OPYARD_CHECK(!is_complex(value.dtype()) || is_complex(self.dtype()), "'value' is {}, but 'self' is only {}",
               value.dtype(), self.dtype());
  check_single_value("value", value, self);
  plan.values.tensor = &value;
  return plan;
}

Dims check_masked_select(const Tensor& self, const Tensor& mask) {
  check_bool_mask(mask);
  check_beside("mask", mask, self);
  const Dims sizes = broadcast_shape("self", self, "mask", mask);
  OPYARD_CHECK(self.device().type() != DeviceType::Meta,
               "the elements of 'mask' decide the shape, and meta has none");
  return sizes;
}

void check_positions(std::string_view name, const Tensor& positions, const Tensor& indexed) {
  OPYARD_CHECK(positions.dtype() == ScalarType::Int64 || positions.dtype() == ScalarType::Int32,
               "'{}' must be int64 or int32, but is {}", name, positions.dtype());
  check_beside(name, positions, indexed);
}

Tensor make_positions(const Tensor& self, std::int64_t count) {
  TensorSpec result({count, self.dim()}, ScalarType::Int64, self.device());
  result.set_order({0, 1});
  return result.allocate();
}

namespace meta {

Tensor nonzero(const Tensor& /*self*/) {
  OPYARD_FAIL("the elements of 'self' decide the shape, and meta has none");
}

}  // namespace meta
}  // namespace opyard::kernels
