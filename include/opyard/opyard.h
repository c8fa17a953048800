#pragma once

// opyard with its built-in operators. Link `opyard::ops`.
//
// Each function calls the `aten::` operator of its name through the dispatcher, and gives PyTorch's result.
// All are thread-safe. They throw ArgumentError for arguments that do not fit, and DispatchError if the back
// end has no kernel.

#include <optional>

#include <opyard/library.h>

namespace opyard {

/// What a factory makes: `ones({2, 3}, {.dtype = ScalarType::Int64})`.
struct TensorOptions {
  std::optional<ScalarType> dtype = {};  ///< Float32 when absent.
  std::optional<Device> device = {};     ///< The CPU when absent.
};

/// A contiguous tensor whose elements are not initialised.
OPYARD_API Tensor empty(IntList size, TensorOptions options = {});
/// A contiguous tensor of ones.
OPYARD_API Tensor ones(IntList size, TensorOptions options = {});
/// A copy with no gaps. By default its dimensions lie in memory in the same order as those of `self`.
OPYARD_API Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format = {});

/// A view with another shape, in which one size may be -1. Throws if the strides of `self` do not allow it.
OPYARD_API Tensor view(const Tensor& self, IntList size);
/// Like `view`, but copies where that would throw.
OPYARD_API Tensor reshape(const Tensor& self, IntList shape);
/// The transpose of a matrix, as a view. With fewer dimensions, a view of the same shape.
OPYARD_API Tensor t(const Tensor& self);

/// `self + alpha * other`, with broadcasting and type promotion.
OPYARD_API Tensor add(const Tensor& self, const Tensor& other, Scalar alpha = 1);
OPYARD_API Tensor add(const Tensor& self, Scalar other, Scalar alpha = 1);
/// `self * other`, with broadcasting and type promotion.
OPYARD_API Tensor mul(const Tensor& self, const Tensor& other);
OPYARD_API Tensor mul(const Tensor& self, Scalar other);
/// Zero in place of each negative element. NaN stays.
OPYARD_API Tensor relu(const Tensor& self);

/// The sum of all elements, each converted to `dtype`. By default that is int64 for bool and integers.
OPYARD_API Tensor sum(const Tensor& self, std::optional<ScalarType> dtype = {});
/// The sums along the dimensions `dim`, or all if it is empty. `keepdim` leaves those in the shape, as 1.
OPYARD_API Tensor sum(const Tensor& self, IntList dim, bool keepdim = false,
                      std::optional<ScalarType> dtype = {});

/// The product of two matrices of one dtype.
OPYARD_API Tensor mm(const Tensor& self, const Tensor& mat2);
/// `input` times the transpose of `weight`, plus `bias`, over the last dimension of `input`.
OPYARD_API Tensor linear(const Tensor& input, const Tensor& weight, OptionalTensor bias = {});

}  // namespace opyard
