#pragma once

#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// `count` lines of `length` elements, which are rows or adjacent columns. Strides are from row to row.
struct SoftmaxGroup {
  std::int64_t length;
  std::int64_t count;
  /// The result, the input or its gradient, and for a gradient the forward result. The first may be the
  /// second.
  void* data[3];
  std::int64_t strides[3];
  /// Room for all their elements in float32, if a softmax has a half dtype.
  void* powers;
};

struct SoftmaxLoops {
  static constexpr std::int64_t max_columns = 1024;

  void (*rows)(const SoftmaxGroup& group);
  void (*columns)(const SoftmaxGroup& group);
};

/// Those of softmax or of its logarithm, or of its gradient, for the widest vectors that this CPU has.
SoftmaxLoops softmax_loops(ScalarType dtype, bool logarithm, bool backward);

}  // namespace opyard::kernels::cpu
