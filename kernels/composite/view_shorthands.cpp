// The views that only rearrange a call of others.

#include <algorithm>
#include <utility>
#include <vector>

#include <aten/kernels/view_shorthands.h>
#include <opyard/aten/ops/chunk.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/split.h>
#include <opyard/aten/ops/split_with_sizes.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/views.h"

namespace opyard::kernels::composite {
namespace {

template <class Function>
std::vector<Tensor> each_viewed(TensorList tensors, const Function& function) {
  std::vector<Tensor> views;
  views.reserve(tensors.size());
  for (const Tensor& tensor : tensors) views.push_back(function(tensor));
  return views;
}

/// Returns `dim`, for `hsplit` and its like.
std::int64_t named_split_dim(const Tensor& self, std::int64_t least_rank, std::int64_t dim) {
  OPYARD_CHECK(self.dim() >= least_rank, "'self' must have {} or more dimensions, but has shape {}",
               least_rank, self.sizes());
  return std::min(dim, self.dim() - 1);
}

std::vector<Tensor> split_equally(const Tensor& self, std::int64_t sections, std::int64_t dim) {
  OPYARD_CHECK(sections <= 0 || self.size(dim) % sections == 0,
               "'sections' is {}, which does not divide dimension {} of shape {}. Use tensor_split.",
               sections, dim, self.sizes());
  return split_in_sections(self, sections, dim);
}

}  // namespace

Tensor view_as(const Tensor& self, const Tensor& other) { return opyard::view(self, other.sizes()); }

Tensor reshape_as(const Tensor& self, const Tensor& other) { return opyard::reshape(self, other.sizes()); }

Tensor expand_as(const Tensor& self, const Tensor& other) { return opyard::expand(self, other.sizes()); }

Tensor broadcast_to(const Tensor& self, IntList size) { return opyard::expand(self, size); }

std::vector<Tensor> broadcast_tensors(TensorList tensors) {
  Dims shape;
  for (const Tensor& tensor : tensors) {
    OPYARD_CHECK(broadcast_with(shape, tensor.sizes()),
                 "'tensors' has the shapes {} and {}, which do not broadcast", shape, tensor.sizes());
  }
  return each_viewed(tensors, [&](const Tensor& tensor) {
    return tensor.sizes() == IntList(shape) ? tensor : opyard::expand(tensor, shape);
  });
}

Tensor sum_to_size(const Tensor& self, IntList size) {
  OPYARD_CHECK(broadcasts_to(size, self.sizes()),
               "'size' is {}, which does not broadcast to 'self', of shape {}", size, self.sizes());
  if (size.empty()) return opyard::sum(self);
  if (size == self.sizes()) return self;
  const std::size_t added = self.sizes().size() - size.size();
  Dims dims;
  for (std::size_t dim = 0; dim < self.sizes().size(); ++dim) {
    if (dim < added || size[dim - added] != self.sizes()[dim]) dims.push_back(static_cast<std::int64_t>(dim));
  }
  return opyard::reshape(opyard::sum(self, IntList(dims)), size);
}

Tensor type_as(const Tensor& self, const Tensor& other) { return opyard::to(self, other); }

Tensor to_other(const Tensor& self, const Tensor& other, bool non_blocking, bool copy,
                std::optional<MemoryFormat> memory_format) {
  return opyard::to(self, other.device(), other.dtype(), non_blocking, copy, memory_format);
}

Tensor ravel(const Tensor& self) { return opyard::view(opyard::contiguous(self), {self.numel()}); }

Tensor numpy_t(const Tensor& self) {
  Dims order;
  for (std::int64_t dim = self.dim(); dim-- > 0;) order.push_back(dim);
  return opyard::permute(self, order);
}

Tensor swap_dims(const Tensor& self, std::int64_t dim0, std::int64_t dim1) {
  return opyard::transpose(self, dim0, dim1);
}

Tensor move_dim(const Tensor& self, std::int64_t source, std::int64_t destination) {
  return move_dims(self, {source}, {destination});
}

Tensor move_dims(const Tensor& self, IntList source, IntList destination) {
  OPYARD_CHECK(source.size() == destination.size(),
               "'source' is {} and 'destination' is {}, but they must be as long", source, destination);
  const auto moved = checked_dims("source", source, self.dim());
  const auto taken = checked_dims("destination", destination, self.dim());
  Dims order(self.sizes().size(), 0);
  for (std::size_t i = 0; i < source.size() && self.dim() > 0; ++i)
    order[checked_dim("destination", destination[i], self.dim())] = source[i];
  for (std::size_t place = 0, next = 0; place < order.size(); ++place) {
    if (taken[place]) continue;
    while (moved[next]) ++next;
    order[place] = static_cast<std::int64_t>(next++);
  }
  return opyard::permute(self, order);
}

Tensor atleast_1d(const Tensor& self) { return self.dim() >= 1 ? self : opyard::unsqueeze(self, 0); }

Tensor atleast_2d(const Tensor& self) {
  return self.dim() >= 2 ? self : opyard::unsqueeze(composite::atleast_1d(self), 0);
}

Tensor atleast_3d(const Tensor& self) {
  return self.dim() >= 3 ? self : opyard::unsqueeze(composite::atleast_2d(self), 2);
}

std::vector<Tensor> each_atleast_1d(TensorList tensors) {
  return each_viewed(tensors, composite::atleast_1d);
}

std::vector<Tensor> each_atleast_2d(TensorList tensors) {
  return each_viewed(tensors, composite::atleast_2d);
}

std::vector<Tensor> each_atleast_3d(TensorList tensors) {
  return each_viewed(tensors, composite::atleast_3d);
}

std::vector<Tensor> meshgrid(TensorList tensors) { return meshgrid_indexed(tensors, "ij"); }

std::vector<Tensor> meshgrid_indexed(TensorList tensors, std::string_view indexing) {
  OPYARD_CHECK(indexing == "ij" || indexing == "xy", "'indexing' is '{}'. Use ij or xy.", indexing);
  OPYARD_CHECK(!tensors.empty(), "'tensors' must hold at least one tensor");
  Dims grid;
  for (const Tensor& tensor : tensors) {
    OPYARD_CHECK(tensor.dim() <= 1, "each of 'tensors' must be a vector, but one has shape {}",
                 tensor.sizes());
    OPYARD_CHECK(tensor.dtype() == tensors[0].dtype(), "'tensors' must have one dtype, but has {} and {}",
                 tensors[0].dtype(), tensor.dtype());
    grid.push_back(tensor.numel());
  }
  const bool swaps = indexing == "xy" && grid.size() > 1;
  if (swaps) std::swap(grid[0], grid[1]);
  std::size_t next = 0;
  return each_viewed(tensors, [&](const Tensor& tensor) {
    Dims sizes(grid.size(), 1);
    sizes[swaps && next < 2 ? 1 - next : next] = tensor.numel();
    ++next;
    return opyard::expand(opyard::view(tensor, sizes), grid);
  });
}

std::vector<Tensor> split_by_sizes(const Tensor& self, IntList split_sizes, std::int64_t dim) {
  return opyard::split_with_sizes(self, split_sizes, dim);
}

std::vector<Tensor> split_in_sections(const Tensor& self, std::int64_t sections, std::int64_t dim) {
  const std::int64_t size = self.sizes()[dim_to_cut(self, dim)];
  OPYARD_CHECK(sections > 0, "'sections' must be positive, not {}", sections);
  std::vector<std::int64_t> lengths(checked_parts(sections), size / sections);
  std::fill_n(lengths.begin(), size % sections, size / sections + (size % sections == 0 ? 0 : 1));
  return opyard::split_with_sizes(self, lengths, dim);
}

std::vector<Tensor> split_at_indices(const Tensor& self, IntList indices, std::int64_t dim) {
  dim_to_cut(self, dim);
  std::vector<Tensor> parts;
  std::int64_t start = 0;
  for (const std::int64_t end : indices)
    parts.push_back(opyard::slice(self, dim, std::exchange(start, end), end));
  parts.push_back(opyard::slice(self, dim, start));
  return parts;
}

std::vector<Tensor> split_by_tensor(const Tensor& self, const Tensor& tensor_indices_or_sections,
                                    std::int64_t dim) {
  const Tensor& given = tensor_indices_or_sections;
  OPYARD_CHECK(given.dtype() == ScalarType::Int64 && given.dim() <= 1,
               "'tensor_indices_or_sections' must be a number or a vector of int64, but is {} of shape {}",
               given.dtype(), given.sizes());
  OPYARD_CHECK(given.device().type() != DeviceType::Meta,
               "the elements of 'tensor_indices_or_sections' decide the shapes, and meta has none");
  const Tensor host = copy_to(given, Device());
  const std::int64_t* const numbers = host.data<std::int64_t>();
  if (host.dim() == 0) return split_in_sections(self, *numbers, dim);
  return split_at_indices(self, std::span(numbers, static_cast<std::size_t>(host.numel())), dim);
}

std::vector<Tensor> hsplit(const Tensor& self, std::int64_t sections) {
  return split_equally(self, sections, named_split_dim(self, 1, 1));
}

std::vector<Tensor> hsplit(const Tensor& self, IntList indices) {
  return split_at_indices(self, indices, named_split_dim(self, 1, 1));
}

std::vector<Tensor> vsplit(const Tensor& self, std::int64_t sections) {
  return split_equally(self, sections, named_split_dim(self, 2, 0));
}

std::vector<Tensor> vsplit(const Tensor& self, IntList indices) {
  return split_at_indices(self, indices, named_split_dim(self, 2, 0));
}

std::vector<Tensor> dsplit(const Tensor& self, std::int64_t sections) {
  return split_equally(self, sections, named_split_dim(self, 3, 2));
}

std::vector<Tensor> dsplit(const Tensor& self, IntList indices) {
  return split_at_indices(self, indices, named_split_dim(self, 3, 2));
}

std::vector<Tensor> unsafe_split(const Tensor& self, std::int64_t split_size, std::int64_t dim) {
  return opyard::split(self, split_size, dim);
}

std::vector<Tensor> unsafe_chunk(const Tensor& self, std::int64_t chunks, std::int64_t dim) {
  return opyard::chunk(self, chunks, dim);
}

}  // namespace opyard::kernels::composite
