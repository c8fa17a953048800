#include "kernels/composite/image_maps.h"

#include <algorithm>
#include <vector>

#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/index_add.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/unflatten.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;

template <class T>
Tensor upload_list(std::span<const T> values, IntList sizes, ScalarType dtype, Device device) {
  Tensor list = make_tensor(sizes, dtype_of<T>);
  std::ranges::copy(values, list.data<T>());
  // The host converts, since the backend may have no float64.
  return opyard::_to_copy(as(list, dtype), {.device = device});
}

bool has_weights(std::span<const Tap> taps) {
  return std::ranges::any_of(taps, [](const Tap& tap) { return tap.weight != 1; });
}

Tensor axis_adjoint(const Tensor& gradient, int64_t dim, int64_t size, std::span<const Tap> taps) {
  const int64_t count = std::ssize(taps);
  const auto positions = [&](int64_t Tap::* field) {
    std::vector<int64_t> values(count);
    std::ranges::transform(taps, values.begin(), [&](const Tap& tap) { return tap.*field; });
    return uploaded(values, {count}, ScalarType::Int64, gradient.device());
  };
  Tensor terms = opyard::index_select(gradient, dim, positions(&Tap::output));
  if (has_weights(taps)) {
    std::vector<double> weights(count);
    std::ranges::transform(taps, weights.begin(), &Tap::weight);
    terms = opyard::mul(terms,
                        uploaded(weights, along_dim({count}, gradient, dim), terms.dtype(), terms.device()));
  }
  Dims sizes(gradient.sizes());
  sizes[dim] = size;
  return opyard::index_add(opyard::zeros(sizes, {gradient.dtype(), gradient.device()}), dim,
                           positions(&Tap::input), terms);
}

}  // namespace

Tensor uploaded(std::span<const int64_t> values, IntList sizes, ScalarType dtype, Device device) {
  return upload_list(values, sizes, dtype, device);
}

Tensor uploaded(std::span<const double> values, IntList sizes, ScalarType dtype, Device device) {
  return upload_list(values, sizes, dtype, device);
}

Dims along_dim(IntList sizes, const Tensor& x, int64_t dim) {
  Dims all(sizes);
  while (++dim < x.dim()) all.push_back(1);
  return all;
}

Tensor sum_taps(const Tensor& x, int64_t dim, int64_t outputs, std::span<const Tap> taps) {
  std::vector<int64_t> counts(outputs);
  int64_t width = 1;
  for (const Tap& tap : taps) width = std::max(width, ++counts[tap.output]);
  // Every output gets as many slots as the one with the most taps.
  const int64_t slots = checked_sum(0, outputs, width);
  std::vector<int64_t> inputs(slots);
  std::vector<int64_t> is_used(slots);
  std::vector<double> weights(slots);
  for (const Tap& tap : taps) {
    const int64_t slot = tap.output * width + --counts[tap.output];
    inputs[slot] = tap.input;
    is_used[slot] = 1;
    weights[slot] = tap.weight;
  }
  const Dims along = along_dim({slots}, x, dim);
  Tensor terms = opyard::index_select(x, dim, uploaded(inputs, {slots}, ScalarType::Int64, x.device()));
  // A weight of 0 would not do away with an infinity.
  if (std::ssize(taps) < slots)
    terms = opyard::where(uploaded(is_used, along, ScalarType::Bool, x.device()), terms, 0);
  if (has_weights(taps)) terms = opyard::mul(terms, uploaded(weights, along, x.dtype(), x.device()));
  return width == 1 ? terms : opyard::sum(opyard::unflatten(terms, dim, {outputs, width}), {dim + 1});
}

Tensor image_adjoint(const ImageMap& map, const Tensor& grad_output) {
  Tensor sums = widened(grad_output);
  for (int64_t axis = 3 - map.spatial_dims; axis < 3; ++axis) {
    const int64_t dim = sums.dim() - 3 + axis;
    const int64_t outputs = grad_output.numel() == 0 ? 0 : grad_output.size(dim);
    std::vector<Tap> room(checked_sum(0, outputs, map.max_taps[axis]));
    sums = axis_adjoint(sums, dim, map.result.sizes[dim], map.list_taps(axis, 0, outputs, room.data()));
  }
  return sums;
}

}  // namespace opyard::kernels::composite
