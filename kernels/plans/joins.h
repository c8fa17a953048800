#pragma once

// The plans of the operators that put a tensor together from others, or from parts of one.

#include <cstddef>
#include <cstdint>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// The tensors that have elements follow each other along `dim` of the result.
struct JoinPlan {
  TensorSpec result;
  std::size_t dim = 0;
  bool adds_dim = false;  ///< Whether the tensors lack that dimension.

  std::int64_t length_of(const Tensor& tensor) const { return adds_dim ? 1 : tensor.sizes()[dim]; }
  /// The strides of `out` in the dimensions that the tensors have.
  Dims part_strides(const Tensor& out) const;
  /// The view of `out` that `tensor` fills, from `start` on.
  Tensor part(const Tensor& out, const Tensor& tensor, std::int64_t start) const;
};

JoinPlan plan_cat(TensorList tensors, std::int64_t dim);
JoinPlan plan_stack(TensorList tensors, std::int64_t dim);

/// The result is `self` as it is read from `offset` on, with these strides, which may be negative.
struct FlipPlan {
  TensorSpec result;
  Dims strides;
  std::int64_t offset = 0;
};

FlipPlan plan_flip(const Tensor& self, IntList dims);

/// Each matrix keeps the elements on one side of a diagonal, and on it. The others are 0.
struct TrianglePlan {
  TensorSpec result;
  std::int64_t diagonal;  ///< From minus the number of rows to the number of columns.
  bool keeps_lower;
};

TrianglePlan plan_triangle(const Tensor& self, std::int64_t diagonal, bool keeps_lower);

}  // namespace opyard::kernels
