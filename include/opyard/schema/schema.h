#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/schema/type_kind.h>

namespace opyard {

/// A type in a schema, with the alias mark that stands directly on it.
struct OPYARD_API Type {
  TypeKind kind = TypeKind::Any;
  bool marked_written = false;   ///< Its own mark has a `!`. See also `writes()`.
  std::uint16_t fixed_size = 0;  ///< The N of `T[N]`, else 0. It sizes defaults, and binds no caller.
  std::string name;              ///< "SymInt", "Dict", a dotted class. Empty for optionals, lists and tuples.
  std::string alias;             ///< The mark less its `!`: "a", "a|b", "a -> *". Empty for `Tensor!`.
  std::vector<Type> elements;    ///< One for an optional or a list, key and value for a Dict, and so on.

  /// Whether there is a `!` on it or anywhere inside it.
  bool writes() const;
  /// As in a schema, but without alias marks: "Tensor?[]".
  std::string spelling() const;
  bool operator==(const Type&) const;
};

/// A default value, already checked against its type and converted to it: `float x=1` holds a Float,
/// `int[2] k=3` a List of two, and `ScalarType t=long` the Int that is PyTorch's code for it.
struct OPYARD_API Literal {
  enum class Kind : std::uint8_t { None, Bool, Int, Float, Str, List };

  Kind kind = Kind::None;
  std::int64_t integer = 0;  ///< Of a Bool or an Int.
  double real = 0;           ///< Of a Float.
  std::string text;          ///< Of a Str (a Device is one). For an Int not written in decimal, its spelling.
  std::vector<Literal> items;  ///< Of a List or a tuple.

  /// By value: spellings do not count, NaN equals itself, and the two zeros differ.
  bool operator==(const Literal&) const;
};

/// One argument or one result.
struct OPYARD_API Argument {
  std::string name;  ///< May be empty for a result.
  Type type;
  std::shared_ptr<const Literal> default_value;  ///< Null when there is none.
  bool keyword_only = false;

  bool operator==(const Argument&) const;
};

/// An operator's declaration, in PyTorch's schema language.
struct OPYARD_API Schema {
  std::string name;  ///< "aten::add.Tensor". The namespace and the overload are optional.
  std::vector<Argument> arguments;
  std::vector<Argument> returns;
  bool variadic_arguments = false;  ///< The arguments end in `...`.
  bool variadic_returns = false;    ///< `-> ...`

  /// Text that parses to an equal schema.
  std::string to_string() const;
  bool operator==(const Schema&) const;
};

/// Throws SchemaError, also past a limit: 64 KiB of text, 1,024 arguments, types nested 32 deep, or a
/// fixed list size of 1,024.
OPYARD_API Schema parse_schema(std::string_view text);

namespace detail {

/// Whether `name` is `[namespace::]name[.overload]`, exactly as a parsed schema would hold it.
OPYARD_API bool is_operator_name(std::string_view name);

/// As an argument stands in a schema: "Tensor(a!) self", "int dim=-1".
OPYARD_API std::string to_string(const Argument& argument);

}  // namespace detail
}  // namespace opyard
