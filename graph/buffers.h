#pragma once

// Between constants and the buffers that hold their elements.

#include <cstddef>
#include <unordered_set>

#include "graph/program.h"

namespace opyard::detail::tracer {

/// All of the tensor's storage, as one dimension.
Tensor whole_storage(const Tensor& tensor);

/// A constant over the data of its buffer. Throws ArgumentError if it reaches beyond that.
Tensor constant_in(const Tensor& data, const Geometry& geometry);

/// Cuts each buffer that is not in `whole` down to what its constants span. It takes the name of a constant,
/// and the shape too if that one is just its elements, so that a file of weights reads as the model's own.
void trim_buffers(Program& program, const std::unordered_set<std::size_t>& whole);

}  // namespace opyard::detail::tracer
