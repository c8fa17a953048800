#pragma once

// Views, for every backend.

#include <optional>
#include <string_view>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// A view of `length` indices along `dim`, `step` apart from `start` on. The caller keeps them in range.
Tensor narrow(const Tensor& self, std::size_t dim, std::int64_t start, std::int64_t length,
              std::int64_t step = 1);

Tensor alias(const Tensor& self);
Tensor view_dtype(const Tensor& self, ScalarType dtype);
Tensor as_strided(const Tensor& self, IntList size, IntList stride,
                  std::optional<std::int64_t> storage_offset);
Tensor expand(const Tensor& self, IntList size, bool implicit);
Tensor permute(const Tensor& self, IntList dims);
Tensor transpose(const Tensor& self, std::int64_t dim0, std::int64_t dim1);
Tensor squeeze(const Tensor& self);
Tensor squeeze_dim(const Tensor& self, std::int64_t dim);
Tensor squeeze_dims(const Tensor& self, IntList dim);
Tensor unsqueeze(const Tensor& self, std::int64_t dim);
Tensor flatten(const Tensor& self, std::int64_t start_dim, std::int64_t end_dim);
Tensor select(const Tensor& self, std::int64_t dim, std::int64_t index);
Tensor slice(const Tensor& self, std::int64_t dim, std::optional<std::int64_t> start,
             std::optional<std::int64_t> end, std::int64_t step);
Tensor diagonal(const Tensor& self, std::int64_t offset, std::int64_t dim1, std::int64_t dim2);
std::vector<Tensor> split(const Tensor& self, std::int64_t split_size, std::int64_t dim);
std::vector<Tensor> split_with_sizes(const Tensor& self, IntList split_sizes, std::int64_t dim);
std::vector<Tensor> chunk(const Tensor& self, std::int64_t chunks, std::int64_t dim);
std::vector<Tensor> unbind(const Tensor& self, std::int64_t dim);

}  // namespace opyard::kernels::composite
