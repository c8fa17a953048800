#include "kernels/composite/image_maps.h"

#include <algorithm>
#include <vector>

#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/index_add.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// One field of each tap, as a tensor of this shape.
template <class T>
Tensor listed(std::span<const Tap> taps, T Tap::* field, IntList sizes, ScalarType dtype, Device device) {
  Tensor list = make_tensor(sizes, dtype_of<T>);
  std::ranges::transform(taps, list.data<T>(), [&](const Tap& tap) { return tap.*field; });
  return opyard::_to_copy(list, {.dtype = dtype, .device = device});
}

Tensor axis_adjoint(const Tensor& gradient, std::int64_t dim, std::int64_t size, std::span<const Tap> taps) {
  const auto count = static_cast<std::int64_t>(taps.size());
  const auto positions = [&](std::int64_t Tap::* field) {
    return listed(taps, field, {count}, ScalarType::Int64, gradient.device());
  };
  Tensor terms = opyard::index_select(gradient, dim, positions(&Tap::output));
  if (std::ranges::any_of(taps, [](const Tap& tap) { return tap.weight != 1; })) {
    Dims along(gradient.dim() - dim, 1);
    along[0] = count;
    terms = opyard::mul(terms, listed(taps, &Tap::weight, along, gradient.dtype(), gradient.device()));
  }
  Dims sizes(gradient.sizes());
  sizes[dim] = size;
  return opyard::index_add(opyard::zeros(sizes, {gradient.dtype(), gradient.device()}), dim,
                           positions(&Tap::input), terms);
}

}  // namespace

Tensor image_adjoint(const ImageMap& map, const Tensor& grad_output) {
  Tensor sums = widened(grad_output);
  for (std::int64_t axis = 3 - map.spatial_dims; axis < 3; ++axis) {
    const std::int64_t dim = sums.dim() - 3 + axis;
    const std::int64_t outputs = grad_output.numel() == 0 ? 0 : grad_output.size(dim);
    std::vector<Tap> room(checked_sum(0, outputs, map.max_taps[axis]));
    sums = axis_adjoint(sums, dim, map.result.sizes[dim], map.list_taps(axis, outputs, room.data()));
  }
  return opyard::contiguous(as(sums, grad_output.dtype()), map.result.strides.empty()
                                                               ? MemoryFormat::Contiguous
                                                               : MemoryFormat::ChannelsLast);
}

}  // namespace opyard::kernels::composite
