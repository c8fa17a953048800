#pragma once

#include <cstdint>

namespace opyard::kernels::cpu {

/// A borrowed matrix. Strides are in elements.
template <class T>
struct Matrix {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride = columns;
  std::int64_t column_stride = 1;

  T& at(std::int64_t row, std::int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  /// Whether the elements of a row are adjacent.
  bool has_dense_rows() const { return column_stride == 1 || columns == 1; }

  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix some_rows(std::int64_t first, std::int64_t count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride};
  }
  Matrix some_columns(std::int64_t first, std::int64_t count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
};

/// What a product does with the elements that are already in its result.
enum class Write : std::uint8_t { Replace, Add };

}  // namespace opyard::kernels::cpu
