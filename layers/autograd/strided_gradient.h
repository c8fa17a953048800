#pragma once

#include <cstdint>
#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// The gradient of `self`, which may be on Meta, from that of its view with these sizes, strides and offset.
/// Throws GradientError if the view shows elements that `self` lacks.
OPYARD_API Tensor as_strided_gradient(const Tensor& grad, const Tensor& self, IntList size, IntList stride,
                                      std::optional<std::int64_t> storage_offset);

}  // namespace opyard::autograd
