#pragma once

#include <memory>

#include <opyard/kernel/dims.h>

#include "graph/fusion.h"

namespace opyard::detail::tracer::optimizer {

// The strides of dense tensors. They wrap around for sizes that no tensor can have.
Dims row_major_strides(IntList sizes);
/// Dimension 1 is innermost.
Dims channels_last_strides(IntList sizes);

/// Unlike `is_contiguous`, these also go by the strides of dimensions of size 1, as the choice of a result's
/// memory format does.
bool is_row_major(const Tensor& tensor);
bool is_channels_last(const Tensor& tensor);

/// The tensor, or a copy if it is not row-major.
Tensor in_row_major(const Tensor& tensor);
/// What replaces a variable by that. It stands for no call.
std::unique_ptr<Fusion> make_restorer(VariableId id);

}  // namespace opyard::detail::tracer::optimizer
