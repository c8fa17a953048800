#pragma once

// The CUDA kernels that pad and resize images. Their rules are in kernels/plans/resampling.h.

#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cuda {

Tensor reflection_pad2d(const Tensor& self, IntList padding);
Tensor replication_pad2d(const Tensor& self, IntList padding);
Tensor upsample_nearest2d(const Tensor& self, IntList output_size, std::optional<double> scales_h,
                          std::optional<double> scales_w);
Tensor upsample_bilinear2d(const Tensor& self, IntList output_size, bool align_corners,
                           std::optional<double> scales_h, std::optional<double> scales_w);

}  // namespace opyard::kernels::cuda
