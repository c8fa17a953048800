#pragma once

// The adjoints of the real transforms. Of `self` they take only the shape.

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

Tensor fft_r2c_gradient(const Tensor& grad, const Tensor& self, IntList dims, std::int64_t normalization);
Tensor fft_c2r_gradient(const Tensor& grad, const Tensor& self, IntList dims, std::int64_t normalization);

}  // namespace opyard::autograd
