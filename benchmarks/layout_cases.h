#pragma once

// The inputs of the cases for sparse and quantized tensors. See case.h for what a system defines first.

#include "benchmarks/kernels/case.h"

namespace bench {

/// 4096 by 4096, with 1% of its elements not zero.
inline ops::Tensor sparse_mm_left() {
  const ops::Tensor x = input({4096, 4096});
  return x * (x > 2.94);
}
inline ops::Tensor sparse_mm_right() { return input({4096, 128}, 2); }

/// A batch of 256 through a layer of 1024 by 1024. Quantized, both use the whole range of their integers.
struct LinearInputs {
  ops::Tensor x = input({256, 1024});
  ops::Tensor weight = input({1024, 1024}, 2);
  ops::Tensor bias = input({1024}, 3);
  double scale = 3.0 / 127;
  double result_scale = 4;
};

}  // namespace bench
