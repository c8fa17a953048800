#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

Tensor softmax(const Tensor& self, std::int64_t dim, bool half_to_float);
Tensor log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float);

Tensor softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                        ScalarType input_dtype);
Tensor log_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                            ScalarType input_dtype);

}  // namespace opyard::kernels::cpu
