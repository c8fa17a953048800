#pragma once

// Tensors put together from others, for every backend, through views and `copy_`.

#include <optional>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::composite {

Tensor cat(TensorList tensors, std::int64_t dim);
Tensor stack(TensorList tensors, std::int64_t dim);
Tensor repeat(const Tensor& self, IntList repeats);
Tensor constant_pad_nd(const Tensor& self, IntList pad, Scalar value);
Tensor select_scatter(const Tensor& self, const Tensor& src, std::int64_t dim, std::int64_t index);
Tensor slice_scatter(const Tensor& self, const Tensor& src, std::int64_t dim,
                     std::optional<std::int64_t> start, std::optional<std::int64_t> end, std::int64_t step);

}  // namespace opyard::kernels::composite
