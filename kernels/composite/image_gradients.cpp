#include <algorithm>

#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/index_add.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/gradients.h"
#include "kernels/composite/indexing.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/pooling.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// One field of each tap, as a tensor of this shape.
template <class T>
Tensor listed(const std::vector<Tap>& taps, T Tap::* field, IntList sizes, ScalarType dtype, Device device) {
  Tensor list = make_tensor(sizes, dtype_of<T>);
  std::ranges::transform(taps, list.data<T>(), [&](const Tap& tap) { return tap.*field; });
  return opyard::_to_copy(list, {.dtype = dtype, .device = device});
}

Tensor axis_adjoint(const Tensor& gradient, std::int64_t dim, std::int64_t size,
                    const std::vector<Tap>& taps) {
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

Tensor image_adjoint(const Tensor& grad_output, const ImageMap& map) {
  const std::int64_t last = grad_output.dim() - 1;
  const Tensor rows = axis_adjoint(widened(grad_output), last - 1, map.input_sizes[last - 1], map.rows);
  const Tensor sums = axis_adjoint(rows, last, map.input_sizes[last], map.columns);
  return opyard::contiguous(as(sums, grad_output.dtype()), map.format);
}

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                           IntList padding, IntList dilation, bool ceil_mode, const Tensor& indices) {
  const auto [rows, columns] =
      max_pooling_backward(grad_output, self, {kernel_size, stride, padding, dilation, ceil_mode}, indices);
  const std::int64_t area = rows.input * columns.input;
  const Dims windows(IntList{self.numel() / area, rows.output * columns.output});
  const Tensor terms = opyard::reshape(widened(grad_output), windows);
  const Tensor sums =
      scatter_sums("indices", opyard::zeros({windows[0], area}, {terms.dtype(), terms.device()}), 1,
                   opyard::reshape(indices, windows), terms);
  return opyard::contiguous(opyard::view(as(sums, self.dtype()), self.sizes()), apparent_format(self));
}

}  // namespace opyard::kernels::composite
