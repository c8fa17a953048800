#pragma once

// The rules of the operators that work on each line of elements along one dimension. See meta.h.

#include <cstdint>
#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::meta {

/// The result is contiguous.
Tensor cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype);

// The values and the indices have the same strides.
std::tuple<Tensor, Tensor> sort(const Tensor& self, std::int64_t dim, bool descending);
std::tuple<Tensor, Tensor> topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool largest,
                                bool sorted);

}  // namespace opyard::kernels::meta
