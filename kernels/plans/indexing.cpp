#include "kernels/plans/indexing.h"

#include <algorithm>

#include <opyard/tensor/memory.h>

#include "kernels/plans/elementwise.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {
namespace {

/// The dispatcher lets a 0-dim CPU tensor mix with others, but the one that is indexed decides the device.
void check_beside(std::string_view op, std::string_view name, const Tensor& tensor, const Tensor& indexed) {
  if (tensor.device() != indexed.device() && !tensor.device().is_cpu()) {
    refuse(op, "'{}' is on {}, but the tensor that is indexed is on {}", name, tensor.device().to_string(),
           indexed.device().to_string());
  }
}

void check_positions(std::string_view op, std::string_view name, const Tensor& index, const Tensor& indexed) {
  if (index.dtype() != ScalarType::Int64 && index.dtype() != ScalarType::Int32) {
    refuse(op, "'{}' must be int64 or int32, but is {}", name, to_string(index.dtype()));
  }
  check_beside(op, name, index, indexed);
}

void check_values(std::string_view op, std::string_view name, const Tensor& values, const Tensor& self) {
  check_same_dtype(op, "self", self, name, values);
  check_beside(op, name, values, self);
}

/// `index` must have the rank of `tensor`, and be no larger in any dimension but `free`.
void check_covers(std::string_view op, std::string_view name, const Tensor& tensor, const Tensor& index,
                  std::optional<std::size_t> free) {
  const auto rank = [](const Tensor& x) { return std::max<std::size_t>(x.sizes().size(), 1); };
  if (rank(index) != rank(tensor)) {
    refuse(op, "'index' has shape {}, but must have as many dimensions as '{}', of shape {}",
           to_string(index.sizes()), name, to_string(tensor.sizes()));
  }
  for (std::size_t dim = 0; dim < rank(index); ++dim) {
    if (dim != free && extent_of(index, dim) > extent_of(tensor, dim)) {
      refuse(op, "'index' has shape {}, but in dimension {} must be no larger than '{}', of shape {}",
             to_string(index.sizes()), dim, name, to_string(tensor.sizes()));
    }
  }
}

/// As in PyTorch, an empty `index` may have any shape and dtype.
void check_gather(std::string_view op, const Tensor& self, std::int64_t dim, const Tensor& index) {
  const std::size_t along = checked_dim(op, "dim", dim, self.dim());
  if (index.numel() == 0) return;
  check_positions(op, "index", index, self);
  check_covers(op, "self", self, index, along);
}

Tensor make_scattered(std::string_view op, const Tensor& self, std::int64_t dim, const Tensor& index,
                      const Tensor& src) {
  check_gather(op, self, dim, index);
  check_values(op, "src", src, self);
  if (index.numel() > 0) check_covers(op, "src", src, index, std::nullopt);
  return make_tensor(self.sizes(), self.dtype(), self.device());
}

/// The shape of the slices of `self` that a vector lists.
Dims slices_sizes(std::string_view op, const Tensor& self, std::int64_t dim, const Tensor& index) {
  const std::size_t along = checked_dim(op, "dim", dim, self.dim());
  check_positions(op, "index", index, self);
  if (index.dim() > 1) refuse(op, "'index' must be a vector, but has shape {}", to_string(index.sizes()));
  Dims sizes(self.sizes());
  if (self.dim() > 0) {
    sizes[along] = index.numel();
  } else if (index.numel() != 1) {
    refuse(op, "'index' must have one element for a 0-dim 'self', but has {}", index.numel());
  }
  return sizes;
}

bool is_mask(const std::optional<Tensor>& index) {
  return index && (index->dtype() == ScalarType::Bool || index->dtype() == ScalarType::UInt8);
}

void check_mask(std::string_view op, const Tensor& mask, const Tensor& self, std::size_t dim) {
  const std::size_t ndim = mask.sizes().size();
  if (ndim == 0 || dim + ndim > self.sizes().size() || mask.sizes() != self.sizes().subspan(dim, ndim)) {
    refuse(op, "'indices' holds a mask of shape {}, which must match 'self', {}, from dimension {} on",
           to_string(mask.sizes()), to_string(self.sizes()), dim);
  }
  check_beside(op, "indices", mask, self);
}

std::vector<Subscripts::Subscript> list_subscripts(std::string_view op, const Tensor& self,
                                                   const IndexList& indices,
                                                   Tensor (*nonzero)(const Tensor&)) {
  std::vector<Subscripts::Subscript> list;
  std::size_t dim = 0;
  for (const std::optional<Tensor>& index : indices) {
    if (dim == self.sizes().size()) {
      refuse(op, "'indices' covers more dimensions than 'self' has, whose shape is {}",
             to_string(self.sizes()));
    }
    if (is_mask(index)) {
      check_mask(op, *index, self, dim);
      const Tensor found = nonzero(*index);
      for (std::int64_t i = 0; i < index->dim(); ++i) {
        list.push_back({dim++, make_view(found, {found.size(0)}, {1}, i * found.size(0))});
      }
      continue;
    }
    if (index) {
      check_positions(op, "indices", *index, self);
      list.push_back({dim, *index});
    }
    ++dim;
  }
  if (list.empty()) refuse(op, "'indices' must hold at least one tensor");
  return list;
}

}  // namespace

ScatterMode parse_scatter_mode(std::string_view reduce) {
  if (reduce == "sum") return ScatterMode::Sum;
  if (reduce == "prod") return ScatterMode::Product;
  if (reduce == "mean") return ScatterMode::Mean;
  if (reduce == "amax" || reduce == "max") return ScatterMode::Max;
  if (reduce == "amin" || reduce == "min") return ScatterMode::Min;
  refuse("aten::scatter_reduce", "'reduce' is '{}'. Use sum, prod, mean, amax or amin.", reduce);
}

Dims embedding_sizes(const Tensor& weight, const Tensor& indices) {
  constexpr std::string_view op = "aten::embedding";
  if (weight.dim() != 2) refuse(op, "'weight' must be a matrix, but has shape {}", to_string(weight.sizes()));
  check_positions(op, "indices", indices, weight);
  check_rank(op, indices.sizes().size() + 1);
  Dims sizes(indices.sizes());
  sizes.push_back(weight.size(1));
  return sizes;
}

void check_embedding_backward(const Tensor& grad_output, const Tensor& indices, std::int64_t num_weights) {
  constexpr std::string_view op = "aten::embedding_dense_backward";
  check_positions(op, "indices", indices, grad_output);
  check_rank(op, indices.sizes().size() + 1);
  Dims sizes(indices.sizes());
  sizes.push_back(grad_output.dim() == 0 ? 1 : grad_output.size(-1));
  check_gradient(op, "grad_output", grad_output, sizes);
  if (num_weights < 0) refuse(op, "'num_weights' is {}, but must not be negative", num_weights);
}

std::size_t check_index_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source) {
  constexpr std::string_view op = "aten::index_add";
  const Dims sizes = slices_sizes(op, self, dim, index);
  check_values(op, "source", source, self);
  if (source.sizes() != IntList(sizes)) {
    refuse(op, "'source' has shape {}, but the slices that 'index' lists have shape {}",
           to_string(source.sizes()), to_string(sizes));
  }
  return checked_dim(op, "dim", dim, self.dim());
}

Subscripts read_subscripts(std::string_view op, const Tensor& self, const IndexList& indices,
                           Tensor (*nonzero)(const Tensor&)) {
  Subscripts read;
  read.list = list_subscripts(op, self, indices, nonzero);
  std::bitset<max_dims> is_indexed;
  for (const auto& [dim, positions] : read.list) {
    if (!broadcast_with(read.shape, positions.sizes())) {
      refuse(op, "'indices' holds positions of the shapes {} and {}, which do not broadcast",
             to_string(read.shape), to_string(positions.sizes()));
    }
    is_indexed[dim] = true;
  }
  check_rank(op, self.sizes().size() - read.list.size() + read.shape.size());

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
      refuse(op, "'indices' picks from dimension {} of 'self', which is empty", dim);
    }
  }
  return read;
}

Tensor make_indexed(const Tensor& self, const Subscripts& subscripts) {
  const bool keeps_dims = subscripts.list.size() == 1 && subscripts.shape.size() == 1;
  return make_formatted_tensor("aten::index", subscripts.sizes,
                               keeps_dims ? apparent_format(self) : MemoryFormat::Contiguous, self.dtype(),
                               self.device());
}

Tensor make_index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate,
                      std::optional<IntList> picked) {
  constexpr std::string_view op = "aten::index_put";
  // As in PyTorch, one value under one mask is a fill, and so may have any dtype and rank.
  const bool is_fill = !accumulate && values.numel() == 1 && std::ranges::count_if(indices, is_mask) == 1 &&
                       std::ranges::count_if(indices, &std::optional<Tensor>::has_value) == 1;
  if (is_fill) {
    check_beside(op, "values", values, self);
    if (values.dtype() != self.dtype())
      check_not_wrapped(op, {"values", make_view(values, {}, {}, values.storage_offset())}, self.dtype());
  } else {
    check_values(op, "values", values, self);
    if (picked && !broadcasts_to(values.sizes(), *picked)) {
      refuse(op, "'values' has shape {}, which does not broadcast to that of the elements picked, {}",
             to_string(values.sizes()), to_string(*picked));
    }
  }
  return make_like(op, self, self.dtype(), self.device());
}

Tensor make_positions(const Tensor& self, std::int64_t count) {
  return make_ordered_tensor({count, self.dim()}, {0, 1}, ScalarType::Int64, self.device());
}

void refuse_index(std::string_view op, std::string_view name, std::int64_t index, std::size_t dim,
                  std::int64_t size) {
  refuse(op, "'{}' holds {}, which is out of bounds for dimension {}, of size {}", name, index, dim, size);
}

Tensor meta::gather(const Tensor& self, std::int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  check_gather("aten::gather", self, dim, index);
  return make_tensor(index.sizes(), self.dtype(), self.device());
}

Tensor meta::index_select(const Tensor& self, std::int64_t dim, const Tensor& index) {
  const Dims sizes = slices_sizes("aten::index_select", self, dim, index);
  return make_tensor(sizes, self.dtype(), self.device());
}

Tensor meta::index(const Tensor& self, const IndexList& indices) {
  const auto refuse_mask = [](const Tensor& /*mask*/) -> Tensor {
    refuse("aten::index", "'indices' holds a mask, whose elements decide the shape, and meta has none");
  };
  return make_indexed(self, read_subscripts("aten::index", self, indices, refuse_mask));
}

Tensor meta::index_put(const Tensor& self, const IndexList& indices, const Tensor& values, bool accumulate) {
  // How many elements a mask picks is unknown. One of them broadcasts with any other subscript.
  const auto pick_one = [](const Tensor& mask) { return make_positions(mask, mask.numel() == 0 ? 0 : 1); };
  const Subscripts subscripts = read_subscripts("aten::index_put", self, indices, pick_one);
  if (std::ranges::any_of(indices, is_mask)) return make_index_put(self, indices, values, accumulate, {});
  return make_index_put(self, indices, values, accumulate, IntList(subscripts.sizes));
}

Tensor meta::scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
  return make_scattered("aten::scatter", self, dim, index, src);
}

Tensor meta::scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src) {
  return make_scattered("aten::scatter_add", self, dim, index, src);
}

Tensor meta::scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& src,
                            std::string_view reduce, bool /*include_self*/) {
  constexpr std::string_view op = "aten::scatter_reduce";
  if (parse_scatter_mode(reduce) == ScatterMode::Mean && self.dtype() == ScalarType::Bool) {
    refuse(op, "'self' is bool, which has no mean. Convert it to a number.");
  }
  return make_scattered(op, self, dim, index, src);
}

Tensor meta::masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  constexpr std::string_view op = "aten::masked_scatter";
  if (mask.dtype() != ScalarType::Bool) refuse(op, "'mask' must be bool, but is {}", to_string(mask.dtype()));
  check_beside(op, "mask", mask, self);
  check_values(op, "source", source, self);
  Dims shape(self.sizes());
  if (!broadcast_with(shape, mask.sizes())) {
    refuse(op, "'self' has shape {} and 'mask' has shape {}, which do not broadcast", to_string(self.sizes()),
           to_string(mask.sizes()));
  }
  return make_tensor(shape, self.dtype(), self.device());
}

Tensor meta::nonzero(const Tensor& /*self*/) {
  refuse("aten::nonzero", "the elements of 'self' decide the shape, and meta has none");
}

}  // namespace opyard::kernels
