#pragma once

#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// The selected operators in Markdown, a section for each topic.
std::string reference(const Catalog& catalog);

}  // namespace opyard::codegen
