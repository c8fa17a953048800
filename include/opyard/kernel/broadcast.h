#pragma once

// Broadcasting, by NumPy's rule: counting from the last dimension, sizes must be equal or 1.

#include <cstddef>
#include <string_view>

#include <opyard/kernel/dims.h>

namespace opyard {

/// Whether the shape `from` stretches to the shape `to`.
OPYARD_API bool broadcasts_to(IntList from, IntList to);

/// Widens `shape` to that to which it and `other` broadcast. Returns false, and leaves it alone, if there is
/// none.
OPYARD_API bool broadcast_with(Dims& shape, IntList other);

/// The shape to which two arguments broadcast. Throws ArgumentError, with their names, if there is none.
OPYARD_API Dims broadcast_shape(std::string_view name, const Tensor& tensor, std::string_view other_name,
                                const Tensor& other);

/// The strides of `tensor` when it is broadcast to `ndim` dimensions, which are at least its own: 0 wherever
/// its size is 1 or absent.
OPYARD_API Dims broadcast_strides(const Tensor& tensor, std::size_t ndim);

}  // namespace opyard
