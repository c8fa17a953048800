#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

Tensor softmax(const Tensor& self, std::int64_t dim, bool half_to_float);
Tensor log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float);

}  // namespace opyard::kernels::cpu
