#pragma once

#include <map>
#include <string>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// The text of each C++ file, by its path below the output folder. With `static_dispatch`, a function that is
/// given plain CPU tensors calls their kernel itself.
std::map<std::string, std::string> cpp_files(const Catalog& catalog, bool static_dispatch);

}  // namespace opyard::codegen
