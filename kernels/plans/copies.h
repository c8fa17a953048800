#pragma once

// The plans of copies.

#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

struct ClonePlan {
  TensorSpec result;
};

ClonePlan plan_clone(const Tensor& self, std::optional<MemoryFormat> memory_format);

/// `self` may be expanded, and then a fill writes each of its places once.
struct FillPlan {
  Scalar value;
};

FillPlan plan_fill(const Tensor& self, Scalar value);

/// Refuses a `copy_` of `src` to `self`.
void check_copy(const Tensor& self, const Tensor& src);

}  // namespace opyard::kernels
