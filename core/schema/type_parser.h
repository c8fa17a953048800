#pragma once

#include <opyard/schema/schema.h>

#include "core/schema/tokenizer.h"

namespace opyard::detail {

/// Reads one type, with its alias marks, into a `type` that is as constructed. Throws SchemaError.
void parse_type(Tokenizer& tokens, Type& type);

}  // namespace opyard::detail
