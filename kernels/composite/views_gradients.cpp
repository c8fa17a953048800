// The gradients of `select` and `slice`, which can be differentiated in turn.

#include <aten/kernels/views.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/select_scatter.h>
#include <opyard/aten/ops/slice_scatter.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/views.h"
#include "kernels/plans/gradients.h"

namespace opyard::kernels::composite {
namespace {

/// Zeros that take no memory, since whatever is scattered into is copied first.
Tensor blank(IntList sizes, const Tensor& like) {
  return opyard::expand(opyard::zeros({}, {like.dtype(), like.device()}), sizes);
}

Tensor shaped(IntList sizes) { return make_tensor(sizes, ScalarType::Bool, DeviceType::Meta); }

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

}  // namespace opyard::kernels::composite
