#include "kernels/plans/joins.h"

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// The dtype of the result.
ScalarType check_joinable(TensorList tensors) {
  OPYARD_CHECK(!tensors.empty(), "'tensors' must hold at least one tensor");
  ScalarType dtype = tensors[0].dtype();
  for (const Tensor& tensor : tensors) {
    OPYARD_CHECK(tensor.device() == tensors[0].device(),
                 "'tensors' are on {} and {}. Move them to one device.", tensors[0].device(),
                 tensor.device());
    if (tensor.dtype() != dtype) dtype = promote(dtype, tensor.dtype());
  }
  return dtype;
}

/// The format that all the tensors have, or else Contiguous.
template <class FormatOf>
MemoryFormat common_format(TensorList tensors, const FormatOf& format_of) {
  const MemoryFormat first = format_of(tensors[0]);
  const auto agrees = [&](const Tensor& tensor) { return format_of(tensor) == first; };
  return first == MemoryFormat::Contiguous || std::ranges::all_of(tensors, agrees) ? first
                                                                                   : MemoryFormat::Contiguous;
}

/// `cat` passes over a tensor of shape [0], whatever the shapes of the others.
bool takes_part(const Tensor& tensor) { return tensor.dim() != 1 || tensor.numel() != 0; }

Dims inserted(IntList values, std::size_t place, std::int64_t value) {
  Dims longer(values.first(place));
  longer.push_back(value);
  for (const std::int64_t rest : values.subspan(place)) longer.push_back(rest);
  return longer;
}

}  // namespace

Dims JoinPlan::part_strides(const Tensor& out) const {
  Dims strides;
  for (std::size_t i = 0; i < out.strides().size(); ++i) {
    if (i != dim || !adds_dim) strides.push_back(out.strides()[i]);
  }
  return strides;
}

Tensor JoinPlan::part(const Tensor& out, const Tensor& tensor, std::int64_t start) const {
  return make_view(out, tensor.sizes(), part_strides(out), out.storage_offset() + start * out.strides()[dim]);
}

JoinPlan plan_cat(TensorList tensors, std::int64_t dim) {
  const ScalarType dtype = check_joinable(tensors);
  for (const Tensor& tensor : tensors)
    OPYARD_CHECK(tensor.dim() != 0, "'tensors' holds a 0-dim tensor. Use aten::stack.");
  const auto model = std::ranges::find_if(tensors, takes_part);
  if (model == tensors.end()) return {{{0}, dtype, tensors[0].device()}};

  const std::size_t along = checked_dim("dim", dim, model->dim());
  Dims sizes(model->sizes());
  std::int64_t total = 0;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!takes_part(tensors[i])) continue;
    const IntList own = tensors[i].sizes();
    if (own.size() == sizes.size()) sizes[along] = own[along];
    OPYARD_CHECK(own == IntList(sizes),
                 "'tensors[{}]' has shape {}, but may differ from {} only in dimension {}", i, own,
                 model->sizes(), along);
    total = checked_sum(total, own[along]);
  }
  sizes[along] = total;
  check_size(sizes, dtype);
  const MemoryFormat format = common_format(tensors, [](const Tensor& x) { return apparent_format(x); });
  return {{sizes, dtype, model->device(), format}, along};
}

JoinPlan plan_stack(TensorList tensors, std::int64_t dim) {
  const ScalarType dtype = check_joinable(tensors);
  const IntList shape = tensors[0].sizes();
  check_rank(shape.size() + 1);
  const std::size_t place = checked_dim("dim", dim, tensors[0].dim() + 1);
  for (std::size_t i = 1; i < tensors.size(); ++i) {
    OPYARD_CHECK(tensors[i].sizes() == shape,
                 "'tensors[{}]' has shape {}, but all must have the shape of the first, {}", i,
                 tensors[i].sizes(), shape);
  }
  const Dims sizes = inserted(shape, place, std::ssize(tensors));
  check_size(sizes, dtype);
  // As if each were unsqueezed, and then given to `cat`.
  const MemoryFormat format = common_format(tensors, [&](const Tensor& x) {
    const std::int64_t stride = place == shape.size() ? 1 : checked_sum(0, shape[place], x.strides()[place]);
    return apparent_format(inserted(shape, place, 1), inserted(x.strides(), place, stride));
  });
  return {{sizes, dtype, tensors[0].device(), format}, place, true};
}

FlipPlan plan_flip(const Tensor& self, IntList dims) {
  const auto flipped = checked_dims("dims", dims, self.dim());
  FlipPlan plan{TensorSpec(self), broadcast_strides(self, self.sizes().size())};
  for (std::size_t dim = 0; dim < plan.strides.size() && self.numel() > 0; ++dim) {
    if (!flipped[dim]) continue;
    plan.offset += (self.sizes()[dim] - 1) * plan.strides[dim];
    plan.strides[dim] = -plan.strides[dim];
  }
  return plan;
}

TrianglePlan plan_triangle(const Tensor& self, std::int64_t diagonal, bool keeps_lower) {
  OPYARD_CHECK(self.dim() >= 2, "'self' must have at least 2 dimensions, but has shape {}", self.sizes());
  TrianglePlan plan{{self.sizes(), self.dtype(), self.device()},
                    std::clamp(diagonal, -self.size(-2), self.size(-1)),
                    keeps_lower};
  plan.result.overwrites = Overwrites::FirstInput;
  return plan;
}

}  // namespace opyard::kernels
