#pragma once

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::cuda {

Tensor mm(const Tensor& self, const Tensor& mat2);
Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha);
Tensor bmm(const Tensor& self, const Tensor& mat2);

/// `out = alpha * left * right + beta * out`, for matrices or batches of them that have elements. `out` is
/// contiguous, and is not read if `beta` is 0.
struct Product {
  Tensor out;
  Tensor left;
  Tensor right;
  Scalar alpha;
  Scalar beta;
};

void multiply_floats(const Product& product);
/// cuBLAS has no products that wrap.
void multiply_integers(const Product& product);

}  // namespace opyard::kernels::cuda
