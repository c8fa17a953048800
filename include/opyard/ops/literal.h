#pragma once

// Tensors from numbers in the source, and back to text.

#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <type_traits>

#include <opyard/ops/parameters.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard {

/// A number, or lists of them in braces. It is good until the end of the statement.
struct NestedList {
  NestedList() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  NestedList(T value) noexcept : number(value) {}
  NestedList(std::initializer_list<NestedList> list) noexcept : items(list.begin(), list.size()) {}

  std::optional<Scalar> number;
  std::span<const NestedList> items;
};

/// `tensor({{1, 2}, {3, 4}})`. By default it is float32 if any number is a float, bool if all are, and
/// otherwise int64. Throws ArgumentError for ragged lists, and for a number that an integer dtype cannot
/// hold.
OPYARD_API Tensor tensor(const NestedList& values, TensorOptions options = {});

/// Prints the elements and the dtype. Past 1,000 elements, only the first and last three of each dimension.
OPYARD_API std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace opyard
