#pragma once

// The CUDA kernels whose rules are in kernels/plans/scans_and_sorts.h.

#include <cstdint>
#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cuda {

Tensor cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype);
std::tuple<Tensor, Tensor> sort(const Tensor& self, std::int64_t dim, bool descending);
std::tuple<Tensor, Tensor> topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool largest,
                                bool sorted);

}  // namespace opyard::kernels::cuda
