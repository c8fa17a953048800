#pragma once

#include <cstddef>
#include <string_view>

#include <opyard/schema/type_kind.h>

namespace opyard::detail {

/// The schema type of a C++ type, as a constant. Templates only build these; compiled code compares them.
struct TypeSpec {
  struct Elements {
    const TypeSpec* first = nullptr;
    std::size_t count = 0;

    constexpr std::size_t size() const noexcept { return count; }
    constexpr const TypeSpec& operator[](std::size_t i) const noexcept { return first[i]; }
    constexpr const TypeSpec* begin() const noexcept { return first; }
    constexpr const TypeSpec* end() const noexcept { return first + count; }
  };

  TypeKind kind = TypeKind::Any;
  bool borrows = false;  ///< The C++ type points into the value that it was unboxed from.
  Elements elements = {};
  std::string_view name = {};  ///< Of an object's class.

  constexpr bool may_hold(TypeKind wanted) const noexcept {
    bool found = kind == wanted || kind == TypeKind::Any;
    for (const TypeSpec& element : elements) found = found || element.may_hold(wanted);
    return found;
  }
};

}  // namespace opyard::detail
