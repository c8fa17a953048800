#pragma once

// The plans of the operators that work on each line of elements along one dimension.

#include <cstddef>
#include <cstdint>
#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

struct CumsumPlan {
  std::size_t dim;
  TensorSpec result;
};

/// Each line of the results has the first elements of that line of the input, once it is sorted.
struct SortPlan {
  std::size_t dim;
  bool descending;
  TensorSpec results[2];  ///< The values and their indices.
};

struct MedianPlan {
  std::size_t dim;
  TensorSpec results[2];  ///< The values and their indices.
};

CumsumPlan plan_cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype);
SortPlan plan_sort(const Tensor& self, std::int64_t dim, bool descending);
SortPlan plan_topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool largest);
MedianPlan plan_median(const Tensor& self, std::int64_t dim, bool keepdim);

}  // namespace opyard::kernels
