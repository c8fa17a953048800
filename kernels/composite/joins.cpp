// Tensors put together from others, for every backend, through views and `copy_`.

#include "kernels/plans/joins.h"

#include <algorithm>

#include <aten/kernels/joins.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>
#include <opyard/kernel/promotion.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/factories.h"
#include "kernels/composite/views.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

Tensor join(const JoinPlan& plan, TensorList tensors) {
  Tensor result = plan.result.allocate();
  std::int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.numel() == 0) continue;
    opyard::copy_(plan.part(result, tensor, start), tensor);
    start += plan.length_of(tensor);
  }
  return result;
}

void write_part(const Tensor& part, const Tensor& src) {
  OPYARD_CHECK(part.sizes() == src.sizes(), "'src' has shape {}, but the part that it replaces has shape {}",
               src.sizes(), part.sizes());
  opyard::copy_(part, src);
}

/// Whether a part of the dense `whole` lies in such long runs that filling only around it is worth more
/// calls.
bool has_long_runs(const Tensor& whole, IntList part) {
  std::int64_t run = whole.numel();
  for (std::size_t dim = 0; dim < part.size(); ++dim) {
    if (part[dim] != whole.sizes()[dim]) run = std::min(run, part[dim] * whole.strides()[dim]);
  }
  return whole.device().is_cpu() && whole.numel() >= grain_size && run >= 128;
}

}  // namespace

Tensor cat(TensorList tensors, std::int64_t dim) { return join(plan_cat(tensors, dim), tensors); }

Tensor stack(TensorList tensors, std::int64_t dim) {
  const auto axis = static_cast<std::int64_t>(plan_stack(tensors, dim).dim);
  std::vector<Tensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& tensor : tensors) parts.push_back(opyard::unsqueeze(tensor, axis));
  return opyard::cat(parts, axis);
}

Tensor repeat(const Tensor& self, IntList repeats) {
  check_rank(repeats.size());
  OPYARD_CHECK(
      repeats.size() >= self.sizes().size() && std::ranges::all_of(repeats, [](auto n) { return n >= 0; }),
      "'repeats' is {}, but needs a count of 0 or more for each dimension of the shape {}", repeats,
      self.sizes());
  const std::size_t added = repeats.size() - self.sizes().size();
  Dims sizes(repeats);
  for (std::size_t i = added; i < sizes.size(); ++i) {
    sizes[i] = checked_sum(0, repeats[i], self.sizes()[i - added]);
  }
  Tensor result = Factory{.dtype = self.dtype(), .device = self.device()}.make(sizes);
  if (result.numel() == 0) return result;

  // Each dimension is two: its repeats, then its own. With sizes of 1 left out, they stay within the limit.
  Dims split_sizes;
  Dims split_strides;
  const auto add = [&](std::int64_t size, std::int64_t stride) {
    if (size == 1) return;
    split_sizes.push_back(size);
    split_strides.push_back(stride);
  };
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    add(repeats[i], 0);
    if (i >= added) add(self.sizes()[i - added], self.strides()[i - added]);
  }
  opyard::copy_(opyard::view(result, split_sizes),
                make_view(self, split_sizes, split_strides, self.storage_offset()));
  return result;
}

Tensor constant_pad_nd(const Tensor& self, IntList pad, Scalar value) {
  const auto fail = [&](std::string_view fault) {
    OPYARD_FAIL("'self' has shape {} and 'pad' is {}, which {}", self.sizes(), pad, fault);
  };
  if (pad.size() % 2 != 0 || pad.size() / 2 > self.sizes().size()) {
    fail("must hold a pair for each of some last dimensions");
  }
  Tensor kept = self;
  Dims sizes(self.sizes());
  Dims starts(sizes.size(), 0);
  for (std::size_t i = 0; i < pad.size(); i += 2) {
    const std::size_t dim = sizes.size() - 1 - i / 2;
    const std::int64_t before = std::min<std::int64_t>(pad[i], 0);
    const std::int64_t after = std::min<std::int64_t>(pad[i + 1], 0);
    const std::int64_t length = checked_sum(sizes[dim] + before, after);
    if (length < 0) fail("cuts off more than there is");
    kept = part_of(kept, dim, -before, length);
    starts[dim] = pad[i] - before;
    sizes[dim] = checked_sum(checked_sum(length, starts[dim]), pad[i + 1] - after);
  }
  if (kept.sizes() == IntList(sizes)) return opyard::clone(kept);

  const Factory factory{.dtype = self.dtype(), .device = self.device()};
  check_sign("value", value, self.dtype());
  Tensor result = factory.make(sizes, apparent_format(self));
  const Tensor element = checked_element("value", value, fill_dtype(result.dtype(), result.numel()));
  const bool fills_borders = has_long_runs(result, kept.sizes());
  if (!fills_borders) opyard::copy_(result, element);
  Tensor inside = result;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    const std::int64_t end = starts[dim] + kept.sizes()[dim];
    if (fills_borders && starts[dim] > 0) opyard::copy_(part_of(inside, dim, 0, starts[dim]), element);
    if (fills_borders && end < sizes[dim])
      opyard::copy_(part_of(inside, dim, end, sizes[dim] - end), element);
    inside = part_of(inside, dim, starts[dim], kept.sizes()[dim]);
  }
  opyard::copy_(inside, kept);
  return result;
}

Tensor select_scatter(const Tensor& self, const Tensor& src, std::int64_t dim, std::int64_t index) {
  Tensor result = opyard::clone(self);
  write_part(composite::select(result, dim, index), src);
  return result;
}

Tensor slice_scatter(const Tensor& self, const Tensor& src, std::int64_t dim,
                     std::optional<std::int64_t> start, std::optional<std::int64_t> end, std::int64_t step) {
  Tensor result = opyard::clone(self);
  write_part(composite::slice(result, dim, start, end, step), src);
  return result;
}

Tensor diagonal_scatter(const Tensor& self, const Tensor& src, std::int64_t offset, std::int64_t dim1,
                        std::int64_t dim2) {
  Tensor result = opyard::clone(self);
  write_part(composite::diagonal(result, offset, dim1, dim2), src);
  return result;
}

Tensor as_strided_scatter(const Tensor& self, const Tensor& src, IntList size, IntList stride,
                          std::optional<std::int64_t> storage_offset) {
  Tensor result;
  if (may_overlap_itself(self)) {
    result = opyard::clone(self);
  } else {
    const auto count = static_cast<std::int64_t>(self.storage_bytes() / element_size(self.dtype()));
    const Tensor storage = opyard::clone(make_view(self, {count}, {1}, 0));
    result = make_alias(make_view(storage, self.sizes(), self.strides(), self.storage_offset()));
  }
  write_part(composite::as_strided(result, size, stride, storage_offset), src);
  return result;
}

Tensor diag_embed(const Tensor& self, std::int64_t offset, std::int64_t dim1, std::int64_t dim2) {
  OPYARD_CHECK(self.dim() > 0, "'self' must have at least one dimension");
  const std::size_t down = checked_dim("dim1", dim1, self.dim() + 1);
  const std::size_t across = checked_dim("dim2", dim2, self.dim() + 1);
  OPYARD_CHECK(down != across, "'dim1' and 'dim2' must differ, but both name dimension {}", down);
  const std::int64_t side = checked_sum(self.size(-1), offset, offset < 0 ? -1 : 1);
  Dims sizes;
  for (std::size_t dim = 0, next = 0; dim <= self.sizes().size(); ++dim)
    sizes.push_back(dim == down || dim == across ? side : self.sizes()[next++]);
  Tensor result = opyard::zeros(sizes, {self.dtype(), self.device()});
  opyard::copy_(composite::diagonal(result, offset, dim1, dim2), self);
  return result;
}

Tensor block_diag(TensorList tensors) {
  if (tensors.empty()) return opyard::zeros({1, 0});
  ScalarType dtype = tensors[0].dtype();
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  for (const Tensor& block : tensors) {
    OPYARD_CHECK(block.dim() <= 2, "each of 'tensors' must have at most 2 dimensions, but one has shape {}",
                 block.sizes());
    dtype = promote(dtype, block.dtype());
    rows = checked_sum(rows, block.dim() == 2 ? block.size(0) : 1);
    columns = checked_sum(columns, block.dim() == 0 ? 1 : block.size(-1));
  }
  const auto* const away = std::ranges::find_if(tensors.data(), tensors.data() + tensors.size() - 1,
                                                [](const Tensor& block) { return !block.device().is_cpu(); });
  Tensor result = opyard::zeros({rows, columns}, {dtype, away->device()});
  rows = columns = 0;
  for (const Tensor& block : tensors) {
    const Tensor band = part_of(result, 0, rows, block.dim() == 2 ? block.size(0) : 1);
    const Tensor place = part_of(band, 1, columns, block.dim() == 0 ? 1 : block.size(-1));
    opyard::copy_(place, block);
    rows += place.size(0);
    columns += place.size(1);
  }
  return result;
}

}  // namespace opyard::kernels::composite
