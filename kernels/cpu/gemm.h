#pragma once

// The matrix product under mm, convolution and attention. It exists for float, double and int64, to which the
// other dtypes are converted: a product of integers wraps to the same low bits at any width.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// Writes `a` times `b` to `out`, whose columns are adjacent. It may use threads. It cannot fail:
/// with no memory to pack the factors in, it reads them where they lie.
template <class T>
void gemm(Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write = Write::Replace);

/// What a product of these sizes counts as, in the elements that `parallel_for` measures work in.
std::int64_t gemm_cost(std::int64_t rows, std::int64_t columns, std::int64_t depth);

}  // namespace opyard::kernels::cpu
