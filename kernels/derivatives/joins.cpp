#include "kernels/derivatives/joins.h"

#include <algorithm>

#include <opyard/aten/ops/as_strided.h>
#include <opyard/aten/ops/as_strided_scatter.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

#include "kernels/derivatives/factories.h"

namespace opyard::autograd {

std::vector<Tensor> cat_gradients(const Tensor& grad, const std::vector<Tensor>& models, std::int64_t dim) {
  std::vector<Tensor> gradients;
  std::int64_t start = 0;
  for (const Tensor& model : models) {
    // `cat` passes over a tensor of shape [0], whatever the shapes of the others.
    if (model.sizes() == IntList{0}) {
      gradients.push_back(zeros_of({0}, grad));
    } else {
      gradients.push_back(slice(grad, dim, start, start + model.size(dim)));
      start += model.size(dim);
    }
  }
  return gradients;
}

std::vector<Tensor> block_gradients(const Tensor& grad, const std::vector<Tensor>& models) {
  std::vector<Tensor> gradients;
  std::int64_t row = 0;
  std::int64_t column = 0;
  for (const Tensor& model : models) {
    const std::int64_t rows = model.dim() == 2 ? model.size(0) : 1;
    const std::int64_t columns = model.dim() == 0 ? 1 : model.size(-1);
    const Tensor block = slice(slice(grad, 0, row, row + rows), 1, column, column + columns);
    gradients.push_back(reshape(block, model.sizes()));
    row += rows;
    column += columns;
  }
  return gradients;
}

std::tuple<Tensor, Tensor> strided_scatter_gradients(const Tensor& grad, const Tensor& model, IntList size,
                                                     IntList stride,
                                                     std::optional<std::int64_t> storage_offset) {
  const Tensor blank = zeros_of(size, grad);
  if (grad.numel() == 0 || blank.numel() == 0) return {grad, blank};
  const Tensor result = may_overlap_itself(model) ? clone(model) : model;
  const std::int64_t start = result.storage_offset();
  const std::int64_t offset = storage_offset.value_or(start);
  const Tensor part = make_strided_tensor(size, stride, model.dtype(), DeviceType::Meta);
  const Tensor none = zeros_of({std::max(start + span_of(result), offset + span_of(part))}, grad);
  const Tensor storage = as_strided_scatter(none, grad, result.sizes(), result.strides(), start);
  const Tensor kept = as_strided_scatter(storage, blank, size, stride, offset);
  return {as_strided(kept, result.sizes(), result.strides(), start),
          as_strided(storage, size, stride, offset)};
}

Tensor repeat_gradient(const Tensor& grad, const Tensor& model, IntList repeats) {
  // The dimensions that `repeats` adds are left, to be summed like any that were broadcast.
  const auto added = static_cast<std::int64_t>(repeats.size()) - model.dim();
  Tensor gradient = grad;
  for (std::int64_t dim = 0; dim < model.dim(); ++dim) {
    if (repeats[added + dim] == 1) continue;
    Dims sizes(gradient.sizes().first(added + dim));
    sizes.push_back(repeats[added + dim]);
    sizes.push_back(model.size(dim));
    for (const std::int64_t size : gradient.sizes().subspan(added + dim + 1)) sizes.push_back(size);
    gradient = sum(reshape(gradient, sizes), {added + dim});
  }
  return gradient;
}

Tensor pad_gradient(const Tensor& grad, IntList pad) {
  std::vector<std::int64_t> opposite(pad.begin(), pad.end());
  for (std::int64_t& amount : opposite) amount = -amount;
  return constant_pad_nd(grad, opposite);
}

}  // namespace opyard::autograd
