#pragma once

#include <cstdint>
#include <limits>

#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

/// What is done to the sums of a product, in this order, while they are in registers or in the cache.
struct Epilogue {
  /// Whole vectors of the bias are read, so up to this many elements after its last.
  static constexpr std::int64_t bias_padding = 16;
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  const float* bias = nullptr;      ///< For each column.
  const float* residual = nullptr;  ///< With the strides of the result, which it may be.
  float min = -infinity;
  float max = infinity;
  bool hardswish = false;  ///< In place of those bounds.
  void (*activation)(float* values, std::int64_t count) = nullptr;

  bool clamps() const { return min != -infinity || max != infinity; }

  /// That of the part of the result which starts `offset` elements on, in that column.
  Epilogue from(std::int64_t offset, std::int64_t column) const {
    return {bias != nullptr ? bias + column : nullptr,
            residual != nullptr ? residual + offset : nullptr,
            min,
            max,
            hardswish,
            activation};
  }

  void activate(const Matrix<float>& values) const {
    if (activation == nullptr) return;
    if (values.row_stride == values.columns) {
      activation(values.data, values.rows * values.columns);
      return;
    }
    for (std::int64_t row = 0; row < values.rows; ++row) activation(&values.at(row, 0), values.columns);
  }
};

}  // namespace opyard::kernels::cpu
