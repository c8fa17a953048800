#pragma once

#include <string>
#include <vector>

#include "tools/codegen/declaration.h"

namespace opyard::codegen {

/// Reads the files, and checks what spans them: that names are unique, and that `calls` name operators.
Catalog read_catalog(const std::vector<std::string>& paths, const std::string& name_space);

/// Leaves selected only the operators that a file lists, and all that they call. The file has one overload a
/// line, and `#` starts a comment.
void select_operators(Catalog& catalog, const std::string& list_path);

}  // namespace opyard::codegen
