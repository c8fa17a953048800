#pragma once

// The gradients of indexing. Of several values that are written to one element, only the one that stays has a
// gradient. A `model` is only measured, and may be on Meta.

#include <optional>
#include <string_view>
#include <vector>

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

using Indices = std::vector<std::optional<Tensor>>;

/// For the elements of `model` that were picked along `dim`, as by `gather`, `sort` or `max`.
Tensor picked_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim, const Tensor& index,
                       bool keepdim = true);
Tensor put_gradient(const Tensor& grad, const Indices& indices, bool accumulate);
Tensor scattered_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim, const Tensor& index,
                          bool accumulate);
Gradients scatter_reduce_gradients(const Tensor& grad, const Tensor& self, std::int64_t dim,
                                   const Tensor& index, const Tensor& src, std::string_view reduce,
                                   bool include_self, const Tensor& result);
/// For the source of `index_copy`.
Tensor copied_slices_gradient(const Tensor& grad, const Tensor& model, std::int64_t dim, const Tensor& index);
/// For the value of `index_fill`. A slice that is listed twice counts once.
Tensor filled_gradient(const Tensor& grad, std::int64_t dim, const Tensor& index);

}  // namespace opyard::autograd
