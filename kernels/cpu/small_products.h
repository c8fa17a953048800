#pragma once

// Products that are too small, or too shallow, to repay what `gemm` does before and after its loops. Integers
// have no other product: they wrap, so these are unsigned.

#include <cstdint>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// `out = alpha * left * right + beta * addend` for each product of a batch, where `addend` may be `out`. A
/// term whose factor is 0 is not read. It exists for float, double, uint32 and uint64.
template <class T>
struct SmallProducts {
  Matrix<T> out;  ///< Its columns are adjacent, and it is not empty.
  Matrix<T> left;
  Matrix<T> right;
  Matrix<T> addend;  ///< Its column stride is 1 or 0.
  T alpha;
  T beta;
  std::int64_t count = 1;
  std::int64_t steps[4] = {};  ///< From each of those four to the next of the batch.

  /// It may use threads, and cannot fail.
  void compute() const;

  /// Those from `first` in the batch.
  SmallProducts some(std::int64_t first, std::int64_t length) const {
    SmallProducts part = *this;
    part.count = length;
    part.out.data += first * steps[0];
    part.left.data += first * steps[1];
    part.right.data += first * steps[2];
    part.addend.data += first * steps[3];
    return part;
  }
  SmallProducts some_rows(std::int64_t first, std::int64_t length) const {
    SmallProducts part = *this;
    part.out = out.some_rows(first, length);
    part.left = left.some_rows(first, length);
    part.addend = addend.some_rows(first, length);
    return part;
  }
  SmallProducts some_columns(std::int64_t first, std::int64_t length) const {
    SmallProducts part = *this;
    part.out = out.some_columns(first, length);
    part.right = right.some_columns(first, length);
    part.addend = addend.some_columns(first, length);
    return part;
  }
};

/// Whether a product of floating point with these sizes is quicker as one of SmallProducts.
constexpr bool is_small_product(std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  // The tiles of `gemm` are larger, and waste nothing on whole vectors.
  if (columns % 16 == 0 && rows > 32) return depth <= 3;
  if (depth <= 8) return true;
  if (columns == 1) return depth < 16 || (rows <= 2 && depth <= 256);
  return depth <= 32 && (columns < 32 || (columns <= 64 && rows <= 32));
}

}  // namespace opyard::kernels::cpu
