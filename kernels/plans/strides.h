#pragma once

// What the strides of a tensor allow.

#include <opyard/kernel/dims.h>

namespace opyard::kernels {

/// The shape of `tensor`, with size 1 again in each dimension along which it was expanded.
Dims unexpanded_sizes(const Tensor& tensor);

/// A view of it in that shape.
Tensor unexpanded(const Tensor& tensor);

/// Whether `tensor` is dense in this format, which must suit its number of dimensions.
bool is_packed(const Tensor& tensor, MemoryFormat format);

/// Finds the strides under which the elements of `tensor`, in row-major order, have the shape `sizes`, which
/// must count as many. Returns false if they would have to move.
bool find_view_strides(const Tensor& tensor, IntList sizes, Dims& strides);

}  // namespace opyard::kernels
