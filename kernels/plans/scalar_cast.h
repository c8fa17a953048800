#pragma once

#include <opyard/kernel/element.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels {

/// The first element of a CPU tensor.
inline Scalar only_element(const Tensor& tensor) {
  return visit_dtype<dtypes::all>(tensor.dtype(), [&]<class T>() -> Scalar {
    return element_cast<std::conditional_t<std::same_as<T, bool>, int, Computed<T>>>(
        load_element(tensor.data<T>()));
  });
}

/// `value` once it has been an element of `dtype`, which is floating point.
inline double rounded_to(ScalarType dtype, Scalar value) {
  return visit_dtype<dtypes::standard>(
      dtype, [&]<class T>() { return element_cast<double>(scalar_cast<T>(value)); });
}

/// Whether it is the default of `alpha`, which suits every dtype and changes no value.
inline bool is_integer_one(Scalar value) { return value.is_int() && value.to_int() == 1; }

}  // namespace opyard::kernels
