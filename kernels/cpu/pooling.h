#pragma once

// The CPU kernels of pooling. Their rules are in kernels/plans/pooling.h.

#include <cstdint>
#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

Tensor max_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode);
std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntList kernel_size, IntList stride,
                                                   IntList padding, IntList dilation, bool ceil_mode);
Tensor avg_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad, std::optional<std::int64_t> divisor_override);
Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size);

}  // namespace opyard::kernels::cpu
