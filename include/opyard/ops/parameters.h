#pragma once

// The parameter types that the functions and methods of opyard::ops add to those of kernels.

#include <optional>

#include <opyard/ops/optional_tensor_list.h>
#include <opyard/tensor/device.h>
#include <opyard/tensor/dtype.h>
#include <opyard/tensor/int_list.h>

namespace opyard {

/// What a factory makes: `ones({2, 3}, {.dtype = ScalarType::Int64})`. What is absent is taken from the
/// tensor argument if there is one, and is otherwise the operator's default dtype, on the CPU.
struct TensorOptions {
  std::optional<ScalarType> dtype = {};
  std::optional<Device> device = {};
  std::optional<Layout> layout = {};
  std::optional<bool> pin_memory = {};
};

}  // namespace opyard
