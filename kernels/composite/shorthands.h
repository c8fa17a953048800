#pragma once

// The operators that only rearrange a call of others.

#include <cstdint>
#include <optional>
#include <string_view>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::composite {

Tensor unsafe_view(const Tensor& self, IntList size);
Tensor unflatten(const Tensor& self, std::int64_t dim, IntList sizes);
inline Tensor itself(const Tensor& self) { return self; }
Tensor detach_in_place(const Tensor& self);

Tensor to_device(const Tensor& self, Device device, ScalarType dtype, bool non_blocking, bool copy,
                 std::optional<MemoryFormat> memory_format);
Tensor to_options(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory, bool non_blocking, bool copy,
                  std::optional<MemoryFormat> memory_format);
Tensor fill_from_tensor(const Tensor& self, const Tensor& value);
bool is_nonzero(const Tensor& self);

Tensor new_empty(const Tensor& self, IntList size, std::optional<ScalarType> dtype,
                 std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory);
Tensor new_zeros(const Tensor& self, IntList size, std::optional<ScalarType> dtype,
                 std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory);
Tensor new_ones(const Tensor& self, IntList size, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory);
Tensor new_full(const Tensor& self, IntList size, Scalar fill_value, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory);

Tensor rsub(const Tensor& self, Scalar other, Scalar alpha);
Tensor both(const Tensor& self, const Tensor& other);
Tensor either(const Tensor& self, const Tensor& other);
Tensor where_scalar_self(const Tensor& condition, Scalar self, const Tensor& other);
Tensor where_scalar_other(const Tensor& condition, const Tensor& self, Scalar other);
Tensor isin(const Tensor& elements, const Tensor& test_elements, bool assume_unique, bool invert);
Tensor diff(const Tensor& self, std::int64_t n, std::int64_t dim, OptionalTensor prepend,
            OptionalTensor append);
Tensor floor_divide(const Tensor& self, const Tensor& other);
Tensor roll(const Tensor& self, IntList shifts, IntList dims);
Tensor pad(const Tensor& self, IntList pad, std::string_view mode, std::optional<double> value);

}  // namespace opyard::kernels::composite
