#pragma once

// Whether writing one element can change another.

#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// The elements from the first to the last, gaps included, of a tensor that has any.
std::int64_t span_of(const Tensor& tensor);

/// False only if each dimension steps over all that the finer ones span.
bool may_overlap_itself(const Tensor& tensor);

/// Whether the elements fill their span, each in a place of its own.
bool is_dense(const Tensor& tensor);

/// Throws ArgumentError for an argument that is to be written, but may overlap itself.
void check_writable(std::string_view op, std::string_view name, const Tensor& tensor);

/// Whether the spans of two tensors with elements, on one device, meet. Addresses decide, since `from_blob`
/// can put two storages over one memory.
bool spans_meet(const Tensor& a, const Tensor& b);

}  // namespace opyard::kernels
