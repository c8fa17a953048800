#pragma once

// All that opyard asks of CUB, which is slow to compile. Tensors are contiguous, and have elements.

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cuda {

/// Sets `sums` to the running sums of each `length` elements of `terms`, which may be the same tensor. Both
/// are int64, which wraps, or float32 or float64, which are added in double.
void scan_lines(const Tensor& sums, const Tensor& terms, std::int64_t length);

/// Two int64 tensors of one size.
struct Pairs {
  Tensor keys;
  Tensor values;
};

/// The pairs in the order of the low `bits` of their keys, and among equals as they were. It uses up `pairs`.
Pairs sorted_pairs(const Pairs& pairs, int bits);

}  // namespace opyard::kernels::cuda
