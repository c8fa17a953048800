#pragma once

// Questions about a schema's types.

#include <algorithm>

#include <opyard/schema/schema.h>

namespace opyard::detail {

inline bool has_alias_mark(const Type& type) {
  return !type.alias.empty() || std::ranges::any_of(type.elements, has_alias_mark);
}

inline bool is_optional_device(const Type& type) {
  return type.kind == TypeKind::Optional && type.elements[0].kind == TypeKind::Device;
}

}  // namespace opyard::detail
