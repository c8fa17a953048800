#pragma once

// The rules of `_softmax` and `_log_softmax`.

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::meta {

Tensor softmax(const Tensor& self, std::int64_t dim, bool half_to_float);
Tensor log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float);

}  // namespace opyard::kernels::meta
