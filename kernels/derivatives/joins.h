#pragma once

// The gradients of joins and pads. A `model` is only measured, and may be on Meta.

#include <optional>
#include <tuple>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

std::vector<Tensor> cat_gradients(const Tensor& grad, const std::vector<Tensor>& models, std::int64_t dim);
std::vector<Tensor> block_gradients(const Tensor& grad, const std::vector<Tensor>& models);
/// Those of `self` and `src`, for `as_strided_scatter`.
std::tuple<Tensor, Tensor> strided_scatter_gradients(const Tensor& grad, const Tensor& model, IntList size,
                                                     IntList stride,
                                                     std::optional<std::int64_t> storage_offset);
Tensor repeat_gradient(const Tensor& grad, const Tensor& model, IntList repeats);
Tensor pad_gradient(const Tensor& grad, IntList pad);

}  // namespace opyard::autograd
