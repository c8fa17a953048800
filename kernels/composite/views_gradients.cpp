// The gradients of the views of a part, which can be differentiated in turn.

#include <algorithm>

#include <aten/kernels/views.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/diagonal_scatter.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/select_scatter.h>
#include <opyard/aten/ops/slice_scatter.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/precision.h"
#include "kernels/composite/views.h"
#include "kernels/plans/gradients.h"

namespace opyard::kernels::composite {
namespace {

/// Zeros that take no memory, since whatever is scattered into is copied first.
Tensor blank(IntList sizes, const Tensor& like) {
  return opyard::expand(opyard::zeros({}, {like.dtype(), like.device()}), sizes);
}

Tensor shaped(IntList sizes) { return make_tensor(sizes, ScalarType::Bool, DeviceType::Meta); }

/// Adds `terms` to `windows`, which overlap along `dim`, in as few parts as there can be that do not.
void add_to_windows(const Tensor& windows, const Tensor& terms, std::size_t dim, std::int64_t step) {
  const std::size_t last = windows.sizes().size() - 1;
  const bool by_window = windows.sizes()[dim] <= windows.sizes()[last] / step;
  const std::size_t cut = by_window ? dim : last;
  const std::int64_t width = by_window ? 1 : step;
  for (std::int64_t start = 0; start < windows.sizes()[cut]; start += width) {
    const std::int64_t length = std::min(width, windows.sizes()[cut] - start);
    opyard::add_(part_of(windows, cut, start, length), part_of(terms, cut, start, length));
  }
}

}  // namespace

Tensor select_backward(const Tensor& grad_output, IntList input_sizes, std::int64_t dim, std::int64_t index) {
  check_gradient_shape("grad_output", grad_output,
                       composite::select(shaped(input_sizes), dim, index).sizes());
  return opyard::select_scatter(blank(input_sizes, grad_output), grad_output, dim, index);
}

Tensor slice_backward(const Tensor& grad_output, IntList input_sizes, std::int64_t dim, std::int64_t start,
                      std::int64_t end, std::int64_t step) {
  check_gradient_shape("grad_output", grad_output,
                       composite::slice(shaped(input_sizes), dim, start, end, step).sizes());
  return opyard::slice_scatter(blank(input_sizes, grad_output), grad_output, dim, start, end, step);
}

Tensor diagonal_backward(const Tensor& grad_output, IntList input_sizes, std::int64_t offset,
                         std::int64_t dim1, std::int64_t dim2) {
  check_gradient_shape("grad_output", grad_output,
                       composite::diagonal(shaped(input_sizes), offset, dim1, dim2).sizes());
  return opyard::diagonal_scatter(blank(input_sizes, grad_output), grad_output, offset, dim1, dim2);
}

Tensor unfold_backward(const Tensor& grad_in, IntList input_sizes, std::int64_t dim, std::int64_t size,
                       std::int64_t step) {
  const std::size_t along = checked_dim("dim", dim, static_cast<std::int64_t>(input_sizes.size()));
  check_gradient_shape("grad_in", grad_in, composite::unfold(shaped(input_sizes), dim, size, step).sizes());
  const bool overlaps = step < size && grad_in.numel() > 0;
  const ScalarType dtype = overlaps ? computed_dtype(grad_in.dtype()) : grad_in.dtype();
  const Tensor sums = opyard::zeros(input_sizes, {dtype, grad_in.device()});
  const Tensor windows = composite::unfold(sums, dim, size, step);
  if (overlaps) {
    add_to_windows(windows, grad_in, along, step);
  } else {
    opyard::copy_(windows, grad_in);
  }
  return as(sums, grad_in.dtype());
}

}  // namespace opyard::kernels::composite
