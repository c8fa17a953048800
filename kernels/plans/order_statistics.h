#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// Picks from each line along `dim` the element that `sort` would put at `rank`.
struct RankPlan {
  std::size_t dim;
  std::optional<std::int64_t> rank;  ///< With none, the middle one of those that are not NaN.
  TensorSpec results[2];             ///< The values and their indices.
};

RankPlan plan_kthvalue(const Tensor& self, std::int64_t k, std::int64_t dim, bool keepdim);
RankPlan plan_nanmedian(const Tensor& self, std::int64_t dim, bool keepdim);

}  // namespace opyard::kernels
