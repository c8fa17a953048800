#pragma once

// Short cuts and questions about shared memory, for the built-in kernels and layers.

#include <cstddef>

#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// The commonest view, made in one pass: all of a contiguous tensor, under a few positive sizes that count as
/// many elements. In any other case it gives an undefined tensor.
OPYARD_API Tensor try_contiguous_view(const Tensor& source, IntList sizes);

/// How many live tensors have this one as their base.
OPYARD_API std::size_t view_count(const Tensor& tensor);
/// Whether this handle is the only way to the tensor's memory.
OPYARD_API bool is_sole_owner(const Tensor& tensor);

}  // namespace opyard::detail
