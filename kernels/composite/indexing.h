#pragma once

// The indexing operators that are special cases of others.

#include <cstdint>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::composite {

Tensor embedding(const Tensor& weight, const Tensor& indices, std::int64_t padding_idx,
                 bool scale_grad_by_freq, bool sparse);
Tensor scatter_value(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value);

}  // namespace opyard::kernels::composite
