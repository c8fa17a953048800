#pragma once

// The shape and dtype rule of each operator that computes. A rule checks the arguments, throwing
// ArgumentError, and returns the result with its elements not yet set, on the device of the inputs. That is
// the whole of a Meta kernel, and the first line of every other.

#include <optional>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::meta {

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format);

}  // namespace opyard::kernels::meta
