#pragma once

#include <opyard/value/scalar.h>

#include "kernels/common/element.h"

namespace opyard::kernels {

/// A Scalar as an element, by the rules of `element_cast`.
template <class T>
T scalar_cast(Scalar value) {
  return value.is_float() ? element_cast<T>(value.to_double()) : element_cast<T>(value.to_int());
}

/// Whether it is the default of `alpha`, which suits every dtype and changes no value.
inline bool is_integer_one(Scalar value) { return value.is_int() && value.to_int() == 1; }

}  // namespace opyard::kernels
