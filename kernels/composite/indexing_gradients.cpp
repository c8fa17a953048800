#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/select_scatter.h>
#include <opyard/aten/ops/slice_scatter.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/gradients.h"
#include "kernels/composite/indexing.h"
#include "kernels/composite/precision.h"
#include "kernels/composite/views.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/indexing.h"

namespace opyard::kernels::composite {
namespace {

/// Zeros that take no memory, since whatever is scattered into is copied first.
Tensor blank(IntList sizes, const Tensor& like) {
  return opyard::expand(opyard::zeros({}, {like.dtype(), like.device()}), sizes);
}

Tensor shaped(IntList sizes) { return make_tensor(sizes, ScalarType::Bool, DeviceType::Meta); }

}  // namespace

Tensor embedding_backward(const Tensor& grad_output, const Tensor& indices, std::int64_t num_weights,
                          std::int64_t padding_idx, bool scale_grad_by_freq) {
  check_embedding_backward(grad_output, indices, num_weights);
  const Tensor rows = opyard::reshape(moved_beside(indices, grad_output), {indices.numel(), 1});
  const auto sum_by_row = [&](const Tensor& terms) {
    return scatter_sums("indices", blank({num_weights, terms.size(1)}, terms), 0,
                        opyard::expand(rows, terms.sizes()), terms);
  };
  Tensor terms = opyard::reshape(widened(grad_output), {indices.numel(), grad_output.size(-1)});
  if (padding_idx >= 0 && padding_idx < num_weights) {
    terms = opyard::masked_fill(terms, opyard::eq(rows, padding_idx), 0);
  }
  Tensor sums = sum_by_row(terms);
  if (scale_grad_by_freq) {
    const Tensor counts = sum_by_row(opyard::ones(rows.sizes(), {ScalarType::Int64, rows.device()}));
    sums = opyard::div(sums, opyard::clamp(counts, 1));
  }
  return as(sums, grad_output.dtype());
}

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
