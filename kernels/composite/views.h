#pragma once

// The views that other composite kernels take without a call through the dispatcher.

#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// A view of `length` indices along `dim`, `step` apart from `start` on. The caller keeps them in range.
Tensor part_of(const Tensor& self, std::size_t dim, std::int64_t start, std::int64_t length,
               std::int64_t step = 1);

Tensor select(const Tensor& self, std::int64_t dim, std::int64_t index);
Tensor slice(const Tensor& self, std::int64_t dim, std::optional<std::int64_t> start,
             std::optional<std::int64_t> end, std::int64_t step);
Tensor diagonal(const Tensor& self, std::int64_t offset, std::int64_t dim1, std::int64_t dim2);
Tensor unfold(const Tensor& self, std::int64_t dimension, std::int64_t size, std::int64_t step);
Tensor as_strided(const Tensor& self, IntList size, IntList stride,
                  std::optional<std::int64_t> storage_offset);

/// Whether `self` is dense in a format, which must be one for its number of dimensions.
bool is_in_format(const Tensor& self, MemoryFormat format);

/// `count`, unless no memory holds that many tensors, into which an empty or expanded one can be cut.
std::size_t checked_parts(std::int64_t count);
/// The index of `dim`, for a `self` that must have dimensions.
std::size_t dim_to_cut(const Tensor& self, std::int64_t dim);

}  // namespace opyard::kernels::composite
