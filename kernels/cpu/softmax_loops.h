#pragma once

#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// Loops that normalise lines of `length` elements. `out` may be `x`.
struct SoftmaxLoops {
  static constexpr std::int64_t max_columns = 1024;

  /// The lines are `count` dense rows.
  void (*rows)(void* out, const void* x, std::int64_t length, std::int64_t count);
  /// The lines are `count` adjacent columns, at most `max_columns`, of rows that lie `stride` apart.
  void (*columns)(void* out, const void* x, std::int64_t length, std::int64_t count, std::int64_t stride);
  /// The gradient of `rows`, given that of its result `y`. `out` may be `gradient`.
  void (*backward_rows)(void* out, const void* gradient, const void* y, std::int64_t length,
                        std::int64_t count);
  /// Likewise that of `columns`.
  void (*backward_columns)(void* out, const void* gradient, const void* y, std::int64_t length,
                           std::int64_t count, std::int64_t stride, std::int64_t y_stride);
};

/// Those of softmax or of its logarithm, in float32 or float64, for the widest vectors that this CPU has.
const SoftmaxLoops& softmax_loops(ScalarType dtype, bool logarithm);

}  // namespace opyard::kernels::cpu
