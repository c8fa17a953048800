#pragma once

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::cuda {

/// `out = alpha * left * right + beta * out`, for matrices or batches of them that have elements. `out` may
/// have any strides, and is not read if `beta` is 0.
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
