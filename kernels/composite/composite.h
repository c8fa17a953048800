#pragma once

// Kernels that serve every backend, even one that is added at run time.

#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

// These need only a backend's memory and copies.

Tensor empty(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory,
             std::optional<MemoryFormat> memory_format);
Tensor ones(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory);
Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format);
Tensor view(const Tensor& self, IntList size);
Tensor t(const Tensor& self);

// These only call other operators, through the dispatcher, so every layer sees their parts.

Tensor reshape(const Tensor& self, IntList shape);

}  // namespace opyard::kernels::composite
