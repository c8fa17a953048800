#pragma once

// Whether writing one element can change another. Addresses decide, since `from_blob` can put two storages
// over one memory.

#include <cstdint>
#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard {

/// The elements from the first to the last, gaps included, of a tensor that has any.
OPYARD_API std::int64_t span_of(const Tensor& tensor);

/// False only if each dimension steps over all that the finer ones span.
OPYARD_API bool may_overlap_itself(const Tensor& tensor);

/// Whether the elements fill their span, each in a place of its own.
OPYARD_API bool is_dense(const Tensor& tensor);

/// Throws ArgumentError for an argument that is to be written, but may overlap itself.
OPYARD_API void check_writable(std::string_view name, const Tensor& tensor);

/// Whether two tensors may have a byte in common. Two columns of a matrix have none. It answers true where
/// finding out would take long.
OPYARD_API bool may_overlap(const Tensor& a, const Tensor& b);

/// Whether each element of one is the element of the other at the same position, with the same dtype.
OPYARD_API bool are_same_elements(const Tensor& a, const Tensor& b);

}  // namespace opyard
