#pragma once

// The words of the schema language: the names of types, and the names that may stand as defaults.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <opyard/schema/type_kind.h>

namespace opyard::detail {

/// What a word means where a type is expected.
struct TypeName {
  std::string_view name;
  TypeKind kind = TypeKind::Any;
  std::uint8_t parameters = 0;  ///< How many types follow in parentheses. A Union may have more.
};

/// A built-in type or a type variable.
std::optional<TypeName> find_type(std::string_view word);

/// A sentence, with a space before it, on what to write instead of an unknown type.
std::string type_advice(std::string_view word);

/// PyTorch's code for a name such as `float32` or `Mean`, if that is a default for this kind of type.
std::optional<std::int64_t> find_constant(std::string_view word, TypeKind kind);

/// " Did you mean ...?" among the names that are defaults for this kind of type, or "".
std::string constant_advice(std::string_view word, TypeKind kind);

}  // namespace opyard::detail
