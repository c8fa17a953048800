#pragma once

// Other libraries' arrays as tensors. All of this needs the GIL.

#include <optional>

#include <opyard/tensor/tensor.h>

#include "python/bindings/interpreter.h"

namespace opyard::python {

struct ImportedArray {
  Tensor tensor;
  bool is_copy = false;  ///< Then a write to the tensor does not reach the array.
};

/// `numpy.ndarray`, once one has come, and until then null.
extern PyTypeObject* numpy_array_class;

/// None unless it has `__dlpack__`. Throws ArgumentError for an array that no tensor can stand for.
std::optional<ImportedArray> array_in(nb::handle object);

/// For an argument: has `out=` refuse to resize it, since the array would keep its shape.
void fix_shape(const Tensor& imported);

}  // namespace opyard::python
