#pragma once

// The poolings that are special cases of others.

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor max_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode);
Tensor max_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode);
Tensor avg_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad);
Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size);
Tensor adaptive_avg_pool1d(const Tensor& self, IntList output_size);

}  // namespace opyard::kernels::composite
