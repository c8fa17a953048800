#include "kernels/composite/joins.h"

#include <algorithm>
#include <vector>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/promotion.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/factories.h"
#include "kernels/composite/views.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

void check_joinable(TensorList tensors) {
  if (tensors.empty()) OPYARD_FAIL("'tensors' must hold at least one tensor");
  for (const Tensor& tensor : tensors) {
    OPYARD_CHECK(tensor.device() == tensors[0].device(),
                 "'tensors' are on {} and {}. Move them to one device.", tensors[0].device().to_string(),
                 tensor.device().to_string());
  }
}

/// `cat` passes over a tensor of shape [0], whatever the shapes of the others.
bool takes_part(const Tensor& tensor) { return tensor.dim() != 1 || tensor.numel() != 0; }

Dims joined_sizes(TensorList tensors, const Tensor& model, std::size_t dim) {
  Dims sizes(model.sizes());
  std::int64_t total = 0;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!takes_part(tensors[i])) continue;
    const IntList own = tensors[i].sizes();
    if (own.size() == sizes.size()) sizes[dim] = own[dim];
    OPYARD_CHECK(own == IntList(sizes),
                 "'tensors[{}]' has shape {}, but may differ from {} only in dimension {}", i, own,
                 model.sizes(), dim);
    total = checked_sum(total, own[dim]);
  }
  sizes[dim] = total;
  return sizes;
}

void write_part(const Tensor& part, const Tensor& src) {
  OPYARD_CHECK(part.sizes() == src.sizes(), "'src' has shape {}, but the part that it replaces has shape {}",
               src.sizes(), part.sizes());
  opyard::copy_(part, src);
}

}  // namespace

Tensor cat(TensorList tensors, std::int64_t dim) {
  check_joinable(tensors);
  ScalarType dtype = tensors[0].dtype();
  MemoryFormat format = apparent_format(tensors[0]);
  for (const Tensor& tensor : tensors) {
    OPYARD_CHECK(tensor.dim() != 0, "'tensors' holds a 0-dim tensor. Use aten::stack.");
    dtype = promote(dtype, tensor.dtype());
    if (apparent_format(tensor) != format) format = MemoryFormat::Contiguous;
  }
  const Factory factory{.dtype = dtype, .device = tensors[0].device()};
  const auto model = std::ranges::find_if(tensors, takes_part);
  if (model == tensors.end()) return factory.make({0});

  const std::size_t along = checked_dim("dim", dim, model->dim());
  Tensor result = factory.make(joined_sizes(tensors, *model, along), format);
  std::int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.numel() == 0) continue;
    opyard::copy_(narrow(result, along, start, tensor.sizes()[along]), tensor);
    start += tensor.sizes()[along];
  }
  return result;
}

Tensor stack(TensorList tensors, std::int64_t dim) {
  check_joinable(tensors);
  check_rank(tensors[0].sizes().size() + 1);
  checked_dim("dim", dim, tensors[0].dim() + 1);
  std::vector<Tensor> layers;
  layers.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    OPYARD_CHECK(tensor.sizes() == tensors[0].sizes(),
                 "'tensors[{}]' has shape {}, but all must have the shape of the first, {}", layers.size(),
                 tensor.sizes(), tensors[0].sizes());
    layers.push_back(composite::unsqueeze(tensor, dim));
  }
  return opyard::cat(layers, dim);
}

Tensor repeat(const Tensor& self, IntList repeats) {
  check_rank(repeats.size());
  if (repeats.size() < self.sizes().size() || std::ranges::any_of(repeats, [](auto n) { return n < 0; })) {
    OPYARD_FAIL("'repeats' is {}, but needs a count of 0 or more for each dimension of the shape {}", repeats,
                self.sizes());
  }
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
    kept = narrow(kept, dim, -before, length);
    starts[dim] = pad[i] - before;
    sizes[dim] = checked_sum(checked_sum(length, starts[dim]), pad[i + 1] - after);
  }
  if (kept.sizes() == IntList(sizes)) return opyard::clone(kept);

  const Factory factory{.dtype = self.dtype(), .device = self.device()};
  check_sign("value", value, self.dtype());
  Tensor result = filled(factory.make(sizes, apparent_format(self)), "value", value);
  Tensor inside = result;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    inside = narrow(inside, dim, starts[dim], kept.sizes()[dim]);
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

}  // namespace opyard::kernels::composite
