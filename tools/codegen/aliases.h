#pragma once

// Operators that only call another, and whose forms only call that one's.

#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// Makes `call` the whole of `op`. A bare name is given every argument.
void make_alias(Declaration& op, const std::string& call, const Place& place);

/// Makes `form`, which was derived from the alias `op`, call the same form of what `op` calls.
void make_alias_form(Declaration& form, const Declaration& op);

/// The definition of the kernel of an alias.
std::string alias_kernel(const Declaration& op);

}  // namespace opyard::codegen
