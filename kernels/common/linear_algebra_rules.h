#pragma once

// The rules of matrix products. All throw ArgumentError.

#include <string_view>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

#include "kernels/common/dims.h"

namespace opyard::kernels {

/// Refuses two arguments that differ in dtype.
void check_same_dtype(std::string_view op, std::string_view name, const Tensor& tensor,
                      std::string_view other_name, const Tensor& other);

/// Whether the shape `from` stretches to the shape `to`.
bool broadcasts_to(IntList from, IntList to);

/// The dimensions of `tensor` before its last two: those that count its matrices.
IntList batch_of(const Tensor& tensor);

/// Widens `batch` to the shape to which it and `other` broadcast. Returns false if there is none.
bool broadcast_batch(Dims& batch, IntList other);

namespace meta {

Tensor mm(const Tensor& self, const Tensor& mat2);
Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha);
Tensor bmm(const Tensor& self, const Tensor& mat2);

}  // namespace meta
}  // namespace opyard::kernels
