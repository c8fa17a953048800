#pragma once

// Copies, conversions and fills, for every backend. They need only its memory and its copies of bytes.

#include <optional>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::composite {

Tensor assign(const Tensor& self, const Tensor& src, bool non_blocking);
Tensor copy(const Tensor& self, const Tensor& src, bool non_blocking);
Tensor to_copy(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
               std::optional<Device> device, std::optional<bool> pin_memory, bool non_blocking,
               std::optional<MemoryFormat> memory_format);
Tensor to_dtype(const Tensor& self, ScalarType dtype, bool non_blocking, bool copy,
                std::optional<MemoryFormat> memory_format);
Tensor contiguous(const Tensor& self, MemoryFormat memory_format);
Tensor fill_in_place(const Tensor& self, Scalar value);
Tensor fill(const Tensor& self, Scalar value);
Tensor zero_in_place(const Tensor& self);
Scalar local_scalar_dense(const Tensor& self);
Scalar item(const Tensor& self);

}  // namespace opyard::kernels::composite
