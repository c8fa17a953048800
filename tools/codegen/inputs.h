#pragma once

#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// The text of NAMESPACE.inputs, which inspect/samples/ reads. It is data, so a changed description is not
/// compiled.
std::string inputs_table(const Catalog& catalog);

}  // namespace opyard::codegen
