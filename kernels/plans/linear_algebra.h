#pragma once

// The rules of matrix products. All throw ArgumentError.

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels {

/// The dimensions of `tensor` before its last two: those that count its matrices.
IntList batch_of(const Tensor& tensor);

namespace meta {

Tensor mm(const Tensor& self, const Tensor& mat2);
Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha);
Tensor bmm(const Tensor& self, const Tensor& mat2);

}  // namespace meta
}  // namespace opyard::kernels
