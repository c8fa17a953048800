#pragma once

// The matrix product under mm, convolution and attention. It exists for float, double and int64, to which the
// other dtypes are converted: a product of integers wraps to the same low bits at any width.

#include <cstdint>

#include <opyard/tensor/tensor.h>

#include "kernels/cpu/matrix.h"
#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {

/// Writes `a` times `b` to `out`, whose columns are adjacent. It may use threads, and throws Error if
/// memory runs out.
template <class T>
void gemm(Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write = Write::Replace);

/// What a product of these sizes counts as, in the elements that `parallel_for` measures work in.
std::int64_t gemm_cost(std::int64_t rows, std::int64_t columns, std::int64_t depth);

/// `tensor` if `gemm` takes its dtype, and otherwise a converted copy.
inline Tensor widened(const Tensor& tensor) {
  const ScalarType dtype = staging_dtype(tensor.dtype());
  return dtype == tensor.dtype() ? tensor : staged_input(tensor, dtype);
}

/// The last two dimensions of `tensor`, `offset` elements after its first.
template <class T>
Matrix<T> matrix_of(const Tensor& tensor, std::int64_t offset = 0) {
  // An empty one has a null pointer, to which nothing may be added.
  if (tensor.numel() == 0) return {nullptr, tensor.size(-2), tensor.size(-1), 0, 0};
  return {tensor.data<T>() + offset, tensor.size(-2), tensor.size(-1), tensor.stride(-2), tensor.stride(-1)};
}

}  // namespace opyard::kernels::cpu
