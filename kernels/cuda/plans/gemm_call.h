#pragma once

#include <cstdint>
#include <optional>

namespace opyard::kernels::cuda {

/// How column-major BLAS reads a matrix.
struct BlasFactor {
  bool transposed;
  std::int64_t leading;
};

/// How BLAS can read the transpose of this matrix where it lies, if it can. Neither size is 0.
constexpr std::optional<BlasFactor> transpose_for_blas(std::int64_t rows, std::int64_t columns,
                                                       std::int64_t row_stride, std::int64_t column_stride) {
  // The stride of a dimension of size 1 means nothing, but BLAS checks it.
  if ((column_stride == 1 || columns == 1) && (rows == 1 || row_stride >= columns)) {
    return BlasFactor{false, rows == 1 ? columns : row_stride};
  }
  if ((row_stride == 1 || rows == 1) && (columns == 1 || column_stride >= rows)) {
    return BlasFactor{true, columns == 1 ? rows : column_stride};
  }
  return std::nullopt;
}

/// The arguments of a column-major GEMM. A row-major product is the column-major product of the transposes,
/// so its first factor is the right one.
struct GemmCall {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  BlasFactor first;
  BlasFactor second;
  std::int64_t result_leading;

  /// For a contiguous result of `rows` and `columns`, with factors from `transpose_for_blas`.
  static constexpr GemmCall row_major(std::int64_t rows, std::int64_t columns, std::int64_t depth,
                                      BlasFactor left, BlasFactor right) {
    return {columns, rows, depth, right, left, columns};
  }
};

}  // namespace opyard::kernels::cuda
