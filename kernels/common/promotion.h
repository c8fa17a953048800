#pragma once

// PyTorch's type promotion. Dtypes fall into three categories: bool, integer and floating point. A 0-dim
// tensor beside one with dimensions, or a Scalar beside any tensor, counts only if its category is higher.

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels {

/// The dtype of a result computed from both.
ScalarType result_dtype(const Tensor& a, const Tensor& b);
ScalarType result_dtype(const Tensor& tensor, Scalar scalar);

}  // namespace opyard::kernels
