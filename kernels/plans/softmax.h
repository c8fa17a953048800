#pragma once

// The plans of `_softmax`, `_log_softmax` and their gradients.

#include <cstddef>
#include <cstdint>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

enum class SoftmaxKind : std::uint8_t { Plain, Log };

struct SoftmaxPlan {
  SoftmaxKind kind;
  std::size_t dim;
  TensorSpec result;
};

SoftmaxPlan plan_softmax(SoftmaxKind kind, const Tensor& self, std::int64_t dim, bool half_to_float);
SoftmaxPlan plan_softmax_backward(SoftmaxKind kind, const Tensor& grad_output, const Tensor& output,
                                  std::int64_t dim, ScalarType input_dtype);

}  // namespace opyard::kernels
