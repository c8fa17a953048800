// Views of a part of a tensor.

#include <algorithm>
#include <limits>

#include <aten/kernels/views.h>
#include <opyard/aten/ops/max.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/split.h>
#include <opyard/aten/ops/split_with_sizes.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/views.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

std::int64_t divide_up(std::int64_t count, std::int64_t step) {
  return count == 0 ? 0 : (count - 1) / step + 1;
}

}  // namespace

std::size_t dim_to_cut(const Tensor& self, std::int64_t dim) {
  OPYARD_CHECK(self.dim() != 0, "'self' must have at least one dimension");
  return checked_dim("dim", dim, self.dim());
}

std::size_t checked_parts(std::int64_t count) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  if (count > most) OPYARD_FAIL("the result would have {} tensors, and the limit is {}", count, most);
  return static_cast<std::size_t>(count);
}

Tensor part_of(const Tensor& self, std::size_t dim, std::int64_t start, std::int64_t length,
               std::int64_t step) {
  Dims sizes(self.sizes());
  Dims strides(self.strides());
  const std::int64_t offset = checked_sum(self.storage_offset(), start, strides[dim]);
  sizes[dim] = length;
  // A step so long that it overflows leaves at most one element, whose stride does not matter.
  if (std::int64_t stride = 0; !__builtin_mul_overflow(strides[dim], step, &stride)) strides[dim] = stride;
  return make_view(self, sizes, strides, offset);
}

Tensor select(const Tensor& self, std::int64_t dim, std::int64_t index) {
  const std::size_t cut = dim_to_cut(self, dim);
  const std::int64_t size = self.sizes()[cut];
  if (index < -size || index >= size) {
    OPYARD_FAIL("'index' is {}, which is out of range for dimension {} of shape {}", index, cut,
                self.sizes());
  }
  Dims sizes;
  Dims strides;
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (i == cut) continue;
    sizes.push_back(self.sizes()[i]);
    strides.push_back(self.strides()[i]);
  }
  const std::int64_t place = index < 0 ? index + size : index;
  return make_view(self, sizes, strides, checked_sum(self.storage_offset(), place, self.strides()[cut]));
}

Tensor slice(const Tensor& self, std::int64_t dim, std::optional<std::int64_t> start,
             std::optional<std::int64_t> end, std::int64_t step) {
  const std::size_t cut = dim_to_cut(self, dim);
  if (step <= 0) OPYARD_FAIL("'step' must be positive, not {}. To reverse, use aten::flip.", step);
  const std::int64_t size = self.sizes()[cut];
  const auto place = [size](std::int64_t index, std::int64_t lowest) {
    return std::clamp(index < 0 ? index + size : index, lowest, size);
  };
  const std::int64_t first = place(start.value_or(0), 0);
  return part_of(self, cut, first, divide_up(place(end.value_or(size), first) - first, step), step);
}

Tensor narrow(const Tensor& self, std::int64_t dim, std::int64_t start, std::int64_t length) {
  const std::size_t cut = dim_to_cut(self, dim);
  const std::int64_t size = self.sizes()[cut];
  OPYARD_CHECK(start >= -size && start <= size,
               "'start' is {}, which is out of range for dimension {} of shape {}", start, cut, self.sizes());
  const std::int64_t first = start < 0 ? start + size : start;
  OPYARD_CHECK(
      length >= 0 && length <= size - first,
      "'length' is {}, but must be from 0 to {}, which is what dimension {} of shape {} has from {} on",
      length, size - first, cut, self.sizes(), first);
  return opyard::slice(self, dim, first, first + length);
}

Tensor diagonal(const Tensor& self, std::int64_t offset, std::int64_t dim1, std::int64_t dim2) {
  const std::size_t down = checked_dim("dim1", dim1, self.dim());
  const std::size_t across = checked_dim("dim2", dim2, self.dim());
  OPYARD_CHECK(down != across, "'dim1' and 'dim2' must differ, but both name dimension {}", down);
  Dims sizes;
  Dims strides;
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (i == down || i == across) continue;
    sizes.push_back(self.sizes()[i]);
    strides.push_back(self.strides()[i]);
  }
  const std::int64_t shift = std::clamp(offset, -self.sizes()[down], self.sizes()[across]);
  const std::int64_t row = std::max<std::int64_t>(-shift, 0);
  const std::int64_t column = std::max<std::int64_t>(shift, 0);
  const std::int64_t length = std::min(self.sizes()[down] - row, self.sizes()[across] - column);
  sizes.push_back(length);
  strides.push_back(checked_sum(self.strides()[down], self.strides()[across]));
  const std::int64_t start = self.storage_offset();
  if (length == 0) return make_view(self, sizes, strides, start);
  return make_view(self, sizes, strides,
                   checked_sum(start, row + column, self.strides()[shift < 0 ? down : across]));
}

Tensor unfold(const Tensor& self, std::int64_t dimension, std::int64_t size, std::int64_t step) {
  const std::size_t along = checked_dim("dimension", dimension, self.dim());
  const std::int64_t length = self.dim() == 0 ? 1 : self.sizes()[along];
  OPYARD_CHECK(size >= 0 && size <= length,
               "'size' is {}, but must be from 0 to {}, which is that of dimension {}", size, length, along);
  OPYARD_CHECK(step > 0, "'step' must be positive, not {}", step);
  if (self.dim() == 0) return make_view(self, {size}, {1}, self.storage_offset());
  Dims sizes(self.sizes());
  Dims strides(self.strides());
  sizes.push_back(size);
  strides.push_back(strides[along]);
  sizes[along] = checked_sum((length - size) / step, 1);
  // A step so long that it overflows leaves one window, whose stride does not matter.
  if (std::int64_t apart = 0; !__builtin_mul_overflow(strides[along], step, &apart)) strides[along] = apart;
  return make_view(self, sizes, strides, self.storage_offset());
}

std::vector<Tensor> split(const Tensor& self, std::int64_t split_size, std::int64_t dim) {
  const std::size_t cut = dim_to_cut(self, dim);
  const std::int64_t size = self.sizes()[cut];
  if (split_size < 0 || (split_size == 0 && size > 0)) {
    OPYARD_FAIL("'split_size' is {}, which cannot split a dimension of size {}", split_size, size);
  }
  std::vector<Tensor> parts(checked_parts(std::max<std::int64_t>(divide_up(size, split_size), 1)));
  std::int64_t start = 0;
  for (Tensor& part : parts) {
    const std::int64_t length = std::min(split_size, size - start);
    part = part_of(self, cut, start, length);
    start += length;
  }
  return parts;
}

std::vector<Tensor> split_with_sizes(const Tensor& self, IntList split_sizes, std::int64_t dim) {
  const std::size_t cut = dim_to_cut(self, dim);
  const std::int64_t size = self.sizes()[cut];
  std::vector<Tensor> parts;
  std::int64_t start = 0;
  for (const std::int64_t length : split_sizes) {
    if (length < 0 || length > size - start) break;
    parts.push_back(part_of(self, cut, start, length));
    start += length;
  }
  if (parts.size() != split_sizes.size() || start != size) {
    OPYARD_FAIL("'split_sizes' is {}, but must have no negative size and add up to {}, that of dimension {}",
                split_sizes, size, cut);
  }
  return parts;
}

std::vector<Tensor> chunk(const Tensor& self, std::int64_t chunks, std::int64_t dim) {
  const std::int64_t size = self.sizes()[dim_to_cut(self, dim)];
  if (chunks <= 0) OPYARD_FAIL("'chunks' must be positive, not {}", chunks);
  if (size == 0) {
    return opyard::split_with_sizes(self, std::vector<std::int64_t>(checked_parts(chunks)), dim);
  }
  return opyard::split(self, divide_up(size, chunks), dim);
}

std::vector<Tensor> unbind(const Tensor& self, std::int64_t dim) {
  std::vector<Tensor> parts(checked_parts(self.sizes()[dim_to_cut(self, dim)]));
  std::int64_t index = 0;
  for (Tensor& part : parts) part = composite::select(self, dim, index++);
  return parts;
}

}  // namespace opyard::kernels::composite
