#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include <opyard/base/export.h>

namespace opyard {

/// Borrowed integers: the C++ type of `int[]`. Made from braces, it is good until the end of the statement.
class IntList : public std::span<const std::int64_t> {
 public:
  using span::span;
  constexpr IntList() = default;
  constexpr IntList(span values) noexcept : span(values) {}
  constexpr IntList(std::initializer_list<std::int64_t> values) noexcept
      : span(values.begin(), values.size()) {}

  friend constexpr bool operator==(IntList a, IntList b) noexcept {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
};

/// The C++ type of `int[]?` that can be written in braces. `{}` is none, and `IntList()` an empty list.
class OptionalIntList : public std::optional<IntList> {
 public:
  using optional::optional;
  constexpr OptionalIntList() = default;
  constexpr OptionalIntList(optional values) noexcept : optional(values) {}
  constexpr OptionalIntList(std::initializer_list<std::int64_t> values) noexcept
      : optional(IntList(values)) {}
};

/// "[2, 3]"
OPYARD_API std::string to_string(IntList values);

}  // namespace opyard
