#pragma once

// The matrix product for float16 and bfloat16. Sums are float32, and no factor is converted as a whole.

#include "kernels/cpu/half_product_loops.h"

namespace opyard::kernels::cpu {

/// `out = alpha * left * right + beta * addend`, where `addend` may be `out`, and all have any strides. A
/// term whose factor is 0 is not read.
struct HalfProduct {
  HalfMatrix out;
  HalfMatrix left;
  HalfMatrix right;
  HalfMatrix addend;
  float alpha;
  float beta;
  ScalarType dtype;

  /// It may use threads, and cannot fail.
  void compute() const;
};

// These write `a` times `b` to `out`, whose columns are adjacent. They cannot
// fail. No size is 0.

void half_gemm(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, ScalarType dtype);
/// For a few dense rows in `a`.
void half_gemm(const Matrix<float>& out, const Matrix<float>& a, const HalfMatrix& b, ScalarType dtype);

}  // namespace opyard::kernels::cpu
