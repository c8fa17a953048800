#pragma once

// The parameter types that generated functions add to those of kernels.

#include <cstdint>
#include <initializer_list>
#include <optional>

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

/// An `int[]?` that can be written in braces, as in `sum(x, {0, 1})`. It borrows as an IntList does.
class OptionalIntList : public std::optional<IntList> {
 public:
  using optional::optional;
  constexpr OptionalIntList() = default;
  constexpr OptionalIntList(optional values) noexcept : optional(values) {}
  constexpr OptionalIntList(std::initializer_list<std::int64_t> values) noexcept
      : optional(IntList(values)) {}
};

}  // namespace opyard
