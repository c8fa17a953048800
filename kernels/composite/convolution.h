#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor conv2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups);

}  // namespace opyard::kernels::composite
