#pragma once

// The CPU's matrix products. Their rules are in kernels/plans/linear_algebra.h.

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::cpu {

Tensor mm(const Tensor& self, const Tensor& mat2);
Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha);
Tensor bmm(const Tensor& self, const Tensor& mat2);

}  // namespace opyard::kernels::cpu
