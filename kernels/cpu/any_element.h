#pragma once

#include <cstddef>
#include <new>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {

/// One element of any dtype, on the stack.
class AnyElement {
 public:
  AnyElement() = default;
  AnyElement(Scalar value, ScalarType dtype) {
    visit_dtype<dtypes::all>(dtype, [&]<class T>() { new (bytes_) T(scalar_cast<T>(value)); });
  }
  /// The first of `tensor`, converted.
  AnyElement(const Tensor& tensor, ScalarType dtype) {
    convert({bytes_, dtype, 1}, {tensor.raw_data(), tensor.dtype(), 1}, 1, 1);
  }

  void* data() const { return bytes_; }

 private:
  alignas(16) mutable std::byte bytes_[16] = {};
};

}  // namespace opyard::kernels::cpu
