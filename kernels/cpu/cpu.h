#pragma once

// The CPU kernels. Each starts with its rule from kernels/plans/meta.h, and then fills the result.

#include <optional>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::cpu {

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format);

}  // namespace opyard::kernels::cpu
