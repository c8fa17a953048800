#pragma once

// How dimensions lie in memory.

#include <cstddef>
#include <span>
#include <string_view>

#include <opyard/tensor/tensor.h>

#include "kernels/plans/dims.h"

namespace opyard::kernels {

/// The strides of `tensor` when it is broadcast to `ndim` dimensions: 0 wherever its size is 1 or absent.
Dims broadcast_strides(const Tensor& tensor, std::size_t ndim);

/// The indices of the dimensions, innermost first, given the strides of one or more operands. Between two
/// dimensions, the first operand whose strides there differ and are not 0 decides. Otherwise it is row-major.
Dims memory_order(std::span<const Dims> strides);

/// A new tensor with no gaps, whose dimensions lie in `order`, innermost first.
Tensor make_ordered_tensor(IntList sizes, IntList order, ScalarType dtype, Device device);

/// A new tensor in a memory format. Refuses Preserve, and a format made for another number of dimensions.
Tensor make_formatted_tensor(std::string_view op, IntList sizes, MemoryFormat format, ScalarType dtype,
                             Device device);

/// A view of `tensor` with size 1 again in each dimension along which it was expanded.
Tensor unexpanded(const Tensor& tensor);

/// Whether `tensor` has no gaps, and lies in this format, which must suit its number of dimensions.
bool is_packed(const Tensor& tensor, MemoryFormat format);

/// Finds the strides under which the elements of `tensor`, in row-major order, have the shape `sizes`, which
/// must count as many. Returns false if they would have to move.
bool find_view_strides(const Tensor& tensor, IntList sizes, Dims& strides);

}  // namespace opyard::kernels
