#pragma once

// The backward operators whose composite kernels are slow on the CPU.

#include <cstdint>
#include <vector>

#include "kernels/plans/image_maps.h"
#include "kernels/plans/norms.h"

namespace opyard::kernels {
namespace cpu {

NormGradients layer_norm_backward(const Tensor& grad_out, const Tensor& input, IntList normalized_shape,
                                  const Tensor& mean, const Tensor& rstd, OptionalTensor weight,
                                  OptionalTensor bias, const std::vector<bool>& output_mask);
NormGradients batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                  OptionalTensor running_mean, OptionalTensor running_var,
                                  OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                  double eps, const std::vector<bool>& output_mask);
NormGradients group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                  const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                  std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                  const std::vector<bool>& output_mask);

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                           IntList padding, IntList dilation, bool ceil_mode, const Tensor& indices);
Tensor image_adjoint(const Tensor& grad_output, const ImageMap& map);

}  // namespace cpu

using CpuAdjoints = Adjoints<cpu::image_adjoint>;

}  // namespace opyard::kernels
