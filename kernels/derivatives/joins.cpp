#include "kernels/derivatives/joins.h"

#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/kernel/dims.h>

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
