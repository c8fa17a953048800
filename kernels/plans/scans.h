#pragma once

// The plans of the scans other than `cumsum`. Their results are contiguous.

#include <cstddef>
#include <cstdint>
#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

struct CumprodPlan {
  std::size_t dim;
  TensorSpec result;
};

struct LogcumsumexpPlan {
  std::size_t dim;
  TensorSpec result;
};

struct RunningExtremePlan {
  std::size_t dim;
  bool largest;
  TensorSpec results[2];  ///< The values and their indices.
};

CumprodPlan plan_cumprod(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype);
LogcumsumexpPlan plan_logcumsumexp(const Tensor& self, std::int64_t dim);
RunningExtremePlan plan_running_extreme(bool largest, const Tensor& self, std::int64_t dim);

}  // namespace opyard::kernels
