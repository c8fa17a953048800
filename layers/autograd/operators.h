#pragma once

// The few operators that the engine itself computes with. It finds them by name, so any library may define
// them. Each throws LookupError if none does.

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd::aten {

Tensor zeros(IntList sizes, ScalarType dtype, Device device);
Tensor ones(IntList sizes, ScalarType dtype, Device device);
Tensor arange(std::int64_t end, Device device);

Tensor alias(const Tensor& self);
Tensor as_strided(const Tensor& self, IntList sizes, IntList strides, std::int64_t offset);
Tensor reshape(const Tensor& self, IntList sizes);
Tensor view_as_real(const Tensor& self);
Tensor view_as_complex(const Tensor& self);
/// A tensor with the same elements and version, and no history. No layer sees this call.
Tensor detach(const Tensor& self);

Tensor clone(const Tensor& self);
Tensor to_copy(const Tensor& self, ScalarType dtype, Device device);
void copy_into(const Tensor& self, const Tensor& source);
void set_to_zero(const Tensor& self);
/// With one index, along the first dimension.
Tensor index_put(const Tensor& self, const Tensor& index, const Tensor& values, bool accumulate);

Tensor add(const Tensor& self, const Tensor& other);
Tensor div(const Tensor& self, const Tensor& other);
Tensor sum(const Tensor& self, IntList dims);
Tensor conj(const Tensor& self);
Tensor all(const Tensor& self);

}  // namespace opyard::autograd::aten
