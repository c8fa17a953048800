#pragma once

// Elements in memory that no Tensor stands for, since making one would allocate.

#include <opyard/kernel/dims.h>

namespace opyard::kernels {

/// Where the elements of a shape are, which is given beside this. Strides may be negative.
struct Strided {
  static Strided of(const Tensor& tensor) {
    return {tensor.raw_data(), tensor.dtype(), Dims(tensor.strides())};
  }

  void* data;
  ScalarType dtype;
  Dims strides;
};

/// The strides of a contiguous tensor. As the first operand of a LoopPlan, they put it in row-major order.
inline Dims row_major_strides(IntList sizes) {
  Dims strides(sizes.size(), 1);
  for (std::size_t dim = sizes.size(); dim-- > 1;) strides[dim - 1] = strides[dim] * sizes[dim];
  return strides;
}

}  // namespace opyard::kernels
