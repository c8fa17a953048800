#pragma once

// Tensors from numbers in the source, and back to text.

#include <concepts>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <type_traits>

#include <opyard/ops/parameters.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard {

class NestedList;

namespace detail {
/// A number, or else a list.
struct Nested {
  std::optional<Scalar> number;
  std::span<const NestedList> items;
};
inline const Nested& contents(const NestedList& list) noexcept;
}  // namespace detail

/// A number, or lists of them in braces. It borrows, so from braces it is good until the end of the
/// statement.
class NestedList {
 public:
  NestedList() = default;
  template <class T>
    requires std::is_arithmetic_v<T> || detail::ComplexLike<T> || std::same_as<T, Scalar>
  NestedList(T number) : contents_{number, {}} {}
  NestedList(std::initializer_list<NestedList> items) noexcept
      : contents_{{}, {items.begin(), items.size()}} {}
  explicit NestedList(std::span<const NestedList> items) noexcept : contents_{{}, items} {}

 private:
  friend const detail::Nested& detail::contents(const NestedList&) noexcept;

  detail::Nested contents_;
};

inline const detail::Nested& detail::contents(const NestedList& list) noexcept { return list.contents_; }

/// `tensor({{1, 2}, {3, 4}})`. By default it is complex64 if any number is complex, float32 if any is a
/// float, bool if all are, and otherwise int64. Throws ArgumentError for ragged lists, for a number that an
/// integer dtype cannot hold, and for an imaginary part in a real dtype.
OPYARD_API Tensor tensor(const NestedList& values, TensorOptions options = {});

/// Prints the elements and the dtype. Past 1,000 elements, only the first and last three of each dimension.
OPYARD_API std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace opyard
