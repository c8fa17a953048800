#pragma once

// The backward operators whose composite kernels are slow on the CPU.

#include <cstdint>
#include <vector>

#include "kernels/plans/image_maps.h"

namespace opyard::kernels {
namespace cpu {

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                           IntList padding, IntList dilation, bool ceil_mode, const Tensor& indices);
Tensor image_adjoint(const Tensor& grad_output, const ImageMap& map);

}  // namespace cpu

using CpuAdjoints = Adjoints<cpu::image_adjoint>;

}  // namespace opyard::kernels
