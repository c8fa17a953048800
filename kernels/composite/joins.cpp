#include "kernels/composite/joins.h"

#include <algorithm>
#include <vector>

#include <opyard/opyard.h>

#include "kernels/composite/factories.h"
#include "kernels/composite/views.h"
#include "kernels/plans/dims.h"
#include "kernels/plans/promotion.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

void check_joinable(std::string_view op, TensorList tensors) {
  if (tensors.empty()) refuse(op, "'tensors' must hold at least one tensor");
  for (const Tensor& tensor : tensors) {
    if (tensor.device() != tensors[0].device()) {
      refuse(op, "'tensors' are on {} and {}. Move them to one device.", tensors[0].device().to_string(),
             tensor.device().to_string());
    }
  }
}

/// `cat` passes over a tensor of shape [0], whatever the shapes of the others.
bool takes_part(const Tensor& tensor) { return tensor.dim() != 1 || tensor.numel() != 0; }

Dims joined_sizes(std::string_view op, TensorList tensors, const Tensor& model, std::size_t dim) {
  Dims sizes(model.sizes());
  std::int64_t total = 0;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!takes_part(tensors[i])) continue;
    const IntList own = tensors[i].sizes();
    if (own.size() == sizes.size()) sizes[dim] = own[dim];
    if (own != IntList(sizes)) {
      refuse(op, "'tensors[{}]' has shape {}, but may differ from {} only in dimension {}", i, to_string(own),
             to_string(model.sizes()), dim);
    }
    total = checked_sum(op, total, own[dim]);
  }
  sizes[dim] = total;
  return sizes;
}

void write_part(std::string_view op, const Tensor& part, const Tensor& src) {
  if (part.sizes() != src.sizes()) {
    refuse(op, "'src' has shape {}, but the part that it replaces has shape {}", to_string(src.sizes()),
           to_string(part.sizes()));
  }
  opyard::copy_(part, src);
}

}  // namespace

Tensor cat(TensorList tensors, std::int64_t dim) {
  constexpr std::string_view op = "aten::cat";
  check_joinable(op, tensors);
  ScalarType dtype = tensors[0].dtype();
  MemoryFormat format = apparent_format(tensors[0]);
  for (const Tensor& tensor : tensors) {
    if (tensor.dim() == 0) refuse(op, "'tensors' holds a 0-dim tensor. Use aten::stack.");
    dtype = promote(dtype, tensor.dtype());
    if (apparent_format(tensor) != format) format = MemoryFormat::Contiguous;
  }
  const Factory factory{.op = op, .dtype = dtype, .device = tensors[0].device()};
  const auto model = std::ranges::find_if(tensors, takes_part);
  if (model == tensors.end()) return factory.make({0});

  const std::size_t along = checked_dim(op, "dim", dim, model->dim());
  Tensor result = factory.make(joined_sizes(op, tensors, *model, along), format);
  std::int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.numel() == 0) continue;
    opyard::copy_(narrow(op, result, along, start, tensor.sizes()[along]), tensor);
    start += tensor.sizes()[along];
  }
  return result;
}

Tensor stack(TensorList tensors, std::int64_t dim) {
  constexpr std::string_view op = "aten::stack";
  check_joinable(op, tensors);
  check_rank(op, tensors[0].sizes().size() + 1);
  checked_dim(op, "dim", dim, tensors[0].dim() + 1);
  std::vector<Tensor> layers;
  layers.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (tensor.sizes() != tensors[0].sizes()) {
      refuse(op, "'tensors[{}]' has shape {}, but all must have the shape of the first, {}", layers.size(),
             to_string(tensor.sizes()), to_string(tensors[0].sizes()));
    }
    layers.push_back(composite::unsqueeze(tensor, dim));
  }
  return opyard::cat(layers, dim);
}

Tensor repeat(const Tensor& self, IntList repeats) {
  constexpr std::string_view op = "aten::repeat";
  check_rank(op, repeats.size());
  if (repeats.size() < self.sizes().size() || std::ranges::any_of(repeats, [](auto n) { return n < 0; })) {
    refuse(op, "'repeats' is {}, but needs a count of 0 or more for each dimension of the shape {}",
           to_string(repeats), to_string(self.sizes()));
  }
  const std::size_t added = repeats.size() - self.sizes().size();
  Dims sizes(repeats);
  for (std::size_t i = added; i < sizes.size(); ++i) {
    sizes[i] = checked_sum(op, 0, repeats[i], self.sizes()[i - added]);
  }
  Tensor result = Factory{.op = op, .dtype = self.dtype(), .device = self.device()}.make(sizes);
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
  constexpr std::string_view op = "aten::constant_pad_nd";
  const auto fail = [&](std::string_view fault) {
    refuse(op, "'self' has shape {} and 'pad' is {}, which {}", to_string(self.sizes()), to_string(pad),
           fault);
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
    const std::int64_t length = checked_sum(op, sizes[dim] + before, after);
    if (length < 0) fail("cuts off more than there is");
    kept = narrow(op, kept, dim, -before, length);
    starts[dim] = pad[i] - before;
    sizes[dim] = checked_sum(op, checked_sum(op, length, starts[dim]), pad[i + 1] - after);
  }
  if (kept.sizes() == IntList(sizes)) return opyard::clone(kept);

  const Factory factory{.op = op, .dtype = self.dtype(), .device = self.device()};
  check_sign(op, "value", value, self.dtype());
  Tensor result = filled(op, factory.make(sizes, apparent_format(self)), "value", value);
  Tensor inside = result;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    inside = narrow(op, inside, dim, starts[dim], kept.sizes()[dim]);
  }
  opyard::copy_(inside, kept);
  return result;
}

Tensor select_scatter(const Tensor& self, const Tensor& src, std::int64_t dim, std::int64_t index) {
  Tensor result = opyard::clone(self);
  write_part("aten::select_scatter", composite::select(result, dim, index), src);
  return result;
}

Tensor slice_scatter(const Tensor& self, const Tensor& src, std::int64_t dim,
                     std::optional<std::int64_t> start, std::optional<std::int64_t> end, std::int64_t step) {
  Tensor result = opyard::clone(self);
  write_part("aten::slice_scatter", composite::slice(result, dim, start, end, step), src);
  return result;
}

}  // namespace opyard::kernels::composite
