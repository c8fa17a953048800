#pragma once

#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// The `inputs` that a plugin's definition of the operator gives, or nothing.
std::string inputs_option(const Declaration& op);

/// The descriptions of the built-in operators, as string literals for inspect/samples/. They are in no
/// definition, so that a changed one compiles no kernel, and a program does not carry them.
std::string inputs_table(const Catalog& catalog);

}  // namespace opyard::codegen
