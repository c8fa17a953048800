#pragma once

// Operators that make one call for each item of their lists.

#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// Gives `op` the kernel that makes `call` for each item, and a doc and inputs to match. Inputs that it
/// already has are added to those.
void make_foreach(Declaration& op, const std::string& call, const Place& place);

/// The in-place form of such an operator, which calls that of its items' and returns nothing.
Declaration in_place_foreach(const Declaration& op);

}  // namespace opyard::codegen
