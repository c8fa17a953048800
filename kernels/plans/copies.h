#pragma once

// The plans of copies.

#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

struct ClonePlan {
  TensorSpec result;
};

ClonePlan plan_clone(const Tensor& self, std::optional<MemoryFormat> memory_format);

}  // namespace opyard::kernels
