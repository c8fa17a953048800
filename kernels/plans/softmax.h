#pragma once

// The rules of `_softmax` and `_log_softmax`.

#include <cstdint>
#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

void check_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                            ScalarType input_dtype);

namespace meta {

Tensor softmax(const Tensor& self, std::int64_t dim, bool half_to_float);
Tensor log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float);

}  // namespace meta
}  // namespace opyard::kernels
