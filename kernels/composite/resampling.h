#pragma once

// The paddings and resizings that are special cases of others.

#include <optional>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor reflection_pad1d(const Tensor& self, IntList padding);
Tensor replication_pad1d(const Tensor& self, IntList padding);
Tensor upsample_nearest2d(const Tensor& input, std::optional<IntList> output_size,
                          const std::optional<std::vector<double>>& scale_factors);
Tensor upsample_bilinear2d(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                           const std::optional<std::vector<double>>& scale_factors);

}  // namespace opyard::kernels::composite
