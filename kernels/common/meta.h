#pragma once

// The shape and dtype rule of each operator that computes. A rule checks the arguments, throwing
// ArgumentError, and returns the result with its elements not yet set, on the device of the inputs. That is
// the whole of a Meta kernel, and the first line of every other.

#include <bitset>
#include <optional>
#include <string_view>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::meta {

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format);

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype);
Tensor sum_dims(const Tensor& self, std::optional<IntList> dim, bool keepdim,
                std::optional<ScalarType> dtype);

Tensor mm(const Tensor& self, const Tensor& mat2);

using DimSet = std::bitset<max_dims>;

/// The dimensions of `self` that the argument `dim` of a reduction names. None, or an empty list, names all.
DimSet reduced_dims(std::string_view op, const Tensor& self, std::optional<IntList> dim);

}  // namespace opyard::kernels::meta
