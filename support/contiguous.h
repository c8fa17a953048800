#pragma once

#include <opyard/tensor/memory.h>

namespace opyard::detail {

/// The elements as files have them: the tensor itself if it is contiguous on the CPU, and else such a copy.
inline Tensor contiguous_on_cpu(const Tensor& tensor) {
  if (tensor.device().is_cpu() && tensor.is_contiguous()) return tensor;
  Tensor copy = make_tensor(tensor.sizes(), tensor.dtype());
  copy_into(copy, tensor);
  return copy;
}

}  // namespace opyard::detail
