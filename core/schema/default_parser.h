#pragma once

#include <opyard/schema/schema.h>

#include "core/schema/tokenizer.h"

namespace opyard::detail {

/// Whether one value may stand for all the items of a default, as in `int[2] k=3`.
inline bool repeats_default(const Type& type) {
  if (type.fixed_size == 0) return false;
  const TypeKind item = type.elements.front().kind;
  return item == TypeKind::Int || item == TypeKind::Float || item == TypeKind::Bool ||
         item == TypeKind::Scalar;
}

/// Reads the value after an argument's `=`. Throws SchemaError if that is no value of `type`.
Literal parse_default(Tokenizer& tokens, const Type& type);

}  // namespace opyard::detail
