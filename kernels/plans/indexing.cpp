#include "kernels/plans/indexing.h"

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/tensor_spec.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/elementwise.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// The dispatcher lets a 0-dim CPU tensor mix with others, but the one that is indexed decides the device.
void check_beside(std::string_view name, const Tensor& tensor, const Tensor& indexed) {
  if (tensor.device() != indexed.device() && !tensor.device().is_cpu()) {
    OPYARD_FAIL("'{}' is on {}, but the tensor that is indexed is on {}", name, tensor.device().to_string(),
                indexed.device().to_string());
  }
}

void check_positions(std::string_view name, const Tensor& index, const Tensor& indexed) {
  if (index.dtype() != ScalarType::Int64 && index.dtype() != ScalarType::Int32) {
    OPYARD_FAIL("'{}' must be int64 or int32, but is {}", name, index.dtype());
  }
  check_beside(name, index, indexed);
}

void check_values(std::string_view name, const Tensor& values, const Tensor& self) {
  check_same_dtype("self", self, name, values);
  check_beside(name, values, self);
}

/// `index` must have the rank of `tensor`, and be no larger in any dimension but `free`.
void check_covers(std::string_view name, const Tensor& tensor, const Tensor& index,
                  std::optional<std::size_t> free) {
  const auto rank = [](const Tensor& x) { return std::max<std::size_t>(x.sizes().size(), 1); };
  OPYARD_CHECK(rank(index) == rank(tensor),
               "'index' has shape {}, but must have as many dimensions as '{}', of shape {}", index.sizes(),
               name, tensor.sizes());
  for (std::size_t dim = 0; dim < rank(index); ++dim) {
    if (dim != free && extent_of(index, dim) > extent_of(tensor, dim)) {
      OPYARD_FAIL("'index' has shape {}, but in dimension {} must be no larger than '{}', of shape {}",
                  index.sizes(), dim, name, tensor.sizes());
    }
  }
}

/// As in PyTorch, an empty `index` may have any shape and dtype.
void check_gather(const Tensor& self, std::int64_t dim, const Tensor& index) {
  const std::size_t along = checked_dim("dim", dim, self.dim());
  if (index.numel() == 0) return;
  check_positions("index", index, self);
  check_covers("self", self, index, along);
}

Tensor make_scattered(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
  check_gather(self, dim, index);
  check_values("src", src, self);
  if (index.numel() > 0) check_covers("src", src, index, std::nullopt);
  return make_tensor(self.sizes(), self.dtype(), self.device());
}

/// The shape of the slices of `self` that a vector lists.
Dims slices_sizes(const Tensor& self, std::int64_t dim, const Tensor& index) {
  const std::size_t along = checked_dim("dim", dim, self.dim());
  check_positions("index", index, self);
  if (index.dim() > 1) OPYARD_FAIL("'index' must be a vector, but has shape {}", index.sizes());
  Dims sizes(self.sizes());
  if (self.dim() > 0) {
    sizes[along] = index.numel();
  } else if (index.numel() != 1) {
    OPYARD_FAIL("'index' must have one element for a 0-dim 'self', but has {}", index.numel());
  }
  return sizes;
}

bool is_mask(const std::optional<Tensor>& index) {
  return index && (index->dtype() == ScalarType::Bool || index->dtype() == ScalarType::UInt8);
}

void check_mask(const Tensor& mask, const Tensor& self, std::size_t dim) {
  const std::size_t ndim = mask.sizes().size();
  if (ndim == 0 || dim + ndim > self.sizes().size() || mask.sizes() != self.sizes().subspan(dim, ndim)) {
    OPYARD_FAIL("'indices' holds a mask of shape {}, which must match 'self', {}, from dimension {} on",
                mask.sizes(), self.sizes(), dim);
  }
  check_beside("indices", mask, self);
}

std::vector<Subscripts::Subscript> list_subscripts(const Tensor& self, const IndexList& indices,
                                                   Tensor (*nonzero)(const Tensor&)) {
  std::vector<Subscripts::Subscript> list;
  std::size_t dim = 0;
  for (const std::optional<Tensor>& index : indices) {
    OPYARD_CHECK(dim != self.sizes().size(),
                 "'indices' covers more dimensions than 'self' has, whose shape is {}", self.sizes());
    if (is_mask(index)) {
      check_mask(*index, self, dim);
      const Tensor found = nonzero(*index);
      for (std::int64_t i = 0; i < index->dim(); ++i) {
        list.push_back({dim++, make_view(found, {found.size(0)}, {1}, i * found.size(0))});
      }
      continue;
    }
    if (index) {
      check_positions("indices", *index, self);
      list.push_back({dim, *index});
    }
    ++dim;
  }
  if (list.empty()) OPYARD_FAIL("'indices' must hold at least one tensor");
  return list;
}

}  // namespace

ScatterMode parse_scatter_mode(std::string_view reduce) {
  if (reduce == "sum") return ScatterMode::Sum;
  if (reduce == "prod") return ScatterMode::Product;
  if (reduce == "mean") return ScatterMode::Mean;
  if (reduce == "amax" || reduce == "max") return ScatterMode::Max;
  if (reduce == "amin" || reduce == "min") return ScatterMode::Min;
  OPYARD_FAIL("'reduce' is '{}'. Use sum, prod, mean, amax or amin.", reduce);
}

Dims embedding_sizes(const Tensor& weight, const Tensor& indices) {
  OPYARD_CHECK(weight.dim() == 2, "'weight' must be a matrix, but has shape {}", weight.sizes());
  check_positions("indices", indices, weight);
  check_rank(indices.sizes().size() + 1);
  Dims sizes(indices.sizes());
  sizes.push_back(weight.size(1));
  return sizes;
}

void check_embedding_backward(const Tensor& grad_output, const Tensor& indices, std::int64_t num_weights) {
  check_positions("indices", indices, grad_output);
  check_rank(indices.sizes().size() + 1);
  Dims sizes(indices.sizes());
  sizes.push_back(grad_output.dim() == 0 ? 1 : grad_output.size(-1));
  check_gradient("grad_output", grad_output, sizes);
  if (num_weights < 0) OPYARD_FAIL("'num_weights' is {}, but must not be negative", num_weights);
}

std::size_t check_index_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source) {
  const Dims sizes = slices_sizes(self, dim, index);
  check_values("source", source, self);
  OPYARD_CHECK(source.sizes() == IntList(sizes),
               "'source' has shape {}, but the slices that 'index' lists have shape {}", source.sizes(),
               sizes);
  return checked_dim("dim", dim, self.dim());
}

Subscripts read_subscripts(const Tensor& self, const IndexList& indices, Tensor (*nonzero)(const Tensor&)) {
  Subscripts read;
  read.list = list_subscripts(self, indices, nonzero);
  std::bitset<max_dims> is_indexed;
  for (const auto& [dim, positions] : read.list) {
    OPYARD_CHECK(broadcast_with(read.shape, positions.sizes()),
                 "'indices' holds positions of the shapes {} and {}, which do not broadcast", read.shape,
                 positions.sizes());
    is_indexed[dim] = true;
  }
  check_rank(self.sizes().size() - read.list.size() + read.shape.size());

  // Adjacent subscripts put their shape where they stand, and others put it first.
  const bool are_adjacent = read.list.back().dim - read.list.front().dim < read.list.size();
  read.place = are_adjacent ? read.list.front().dim : 0;
  const bool picks_any = std::ranges::count(read.shape, 0) == 0;
  for (std::size_t dim = 0; dim < self.sizes().size(); ++dim) {
    if (dim == read.place) {
      for (const std::int64_t size : read.shape) read.sizes.push_back(size);
    }
    if (!is_indexed[dim]) {
      read.sizes.push_back(self.sizes()[dim]);
    } else if (picks_any && self.sizes()[dim] == 0) {
      OPYARD_FAIL("'indices' picks from dimension {} of 'self', which is empty", dim);
    }
  }
  return read;
}

Tensor make_indexed(const Tensor& self, const Subscripts& subscripts) {
  const bool keeps_dims = subscripts.list.size() == 1 && subscripts.shape.size() == 1;
  return TensorSpec(subscripts.sizes, self.dtype(), self.device(),
                    keeps_dims ? apparent_format(self) : MemoryFormat::Contiguous)
      .allocate();
}

Tensor make_index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate,
                      std::optional<IntList> picked) {
  // As in PyTorch, one value under one mask is a fill, and so may have any dtype and rank.
  const bool is_fill = !accumulate && values.numel() == 1 && std::ranges::count_if(indices, is_mask) == 1 &&
                       std::ranges::count_if(indices, &std::optional<Tensor>::has_value) == 1;
  if (is_fill) {
    check_beside("values", values, self);
    if (values.dtype() != self.dtype())
      check_not_wrapped({"values", make_view(values, {}, {}, values.storage_offset())}, self.dtype());
  } else {
    check_values("values", values, self);
    if (picked && !broadcasts_to(values.sizes(), *picked)) {
      OPYARD_FAIL("'values' has shape {}, which does not broadcast to that of the elements picked, {}",
                  values.sizes(), *picked);
    }
  }
  return make_like(self, self.dtype(), self.device());
}

Tensor make_positions(const Tensor& self, std::int64_t count) {
  TensorSpec result({count, self.dim()}, ScalarType::Int64, self.device());
  result.set_order({0, 1});
  return result.allocate();
}

void refuse_index(std::string_view name, std::int64_t index, std::size_t dim, std::int64_t size) {
  OPYARD_FAIL("'{}' holds {}, which is out of bounds for dimension {}, of size {}", name, index, dim, size);
}

Tensor meta::gather(const Tensor& self, std::int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  check_gather(self, dim, index);
  return make_tensor(index.sizes(), self.dtype(), self.device());
}

Tensor meta::index_select(const Tensor& self, std::int64_t dim, const Tensor& index) {
  const Dims sizes = slices_sizes(self, dim, index);
  return make_tensor(sizes, self.dtype(), self.device());
}

Tensor meta::index(const Tensor& self, const IndexList& indices) {
  const auto refuse_mask = [](const Tensor& /*mask*/) -> Tensor {
    OPYARD_FAIL("'indices' holds a mask, whose elements decide the shape, and meta has none");
  };
  return make_indexed(self, read_subscripts(self, indices, refuse_mask));
}

Tensor meta::index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate) {
  // How many elements a mask picks is unknown. One of them broadcasts with any other subscript.
  const auto pick_one = [](const Tensor& mask) { return make_positions(mask, mask.numel() == 0 ? 0 : 1); };
  const Subscripts subscripts = read_subscripts(self, indices, pick_one);
  if (std::ranges::any_of(indices, is_mask)) return make_index_put(self, indices, values, accumulate, {});
  return make_index_put(self, indices, values, accumulate, IntList(subscripts.sizes));
}

Tensor meta::scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
  return make_scattered(self, dim, index, src);
}

Tensor meta::scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
  return make_scattered(self, dim, index, src);
}

Tensor meta::scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                            std::string_view reduce, bool /*include_self*/) {
  if (parse_scatter_mode(reduce) == ScatterMode::Mean && self.dtype() == ScalarType::Bool) {
    OPYARD_FAIL("'self' is bool, which has no mean. Convert it to a number.");
  }
  return make_scattered(self, dim, index, src);
}

Tensor meta::masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  OPYARD_CHECK(mask.dtype() == ScalarType::Bool, "'mask' must be bool, but is {}", mask.dtype());
  check_beside("mask", mask, self);
  check_values("source", source, self);
  Dims shape(self.sizes());
  OPYARD_CHECK(broadcast_with(shape, mask.sizes()),
               "'self' has shape {} and 'mask' has shape {}, which do not broadcast", self.sizes(),
               mask.sizes());
  return make_tensor(shape, self.dtype(), self.device());
}

Tensor meta::nonzero(const Tensor& /*self*/) {
  OPYARD_FAIL("the elements of 'self' decide the shape, and meta has none");
}

}  // namespace opyard::kernels
