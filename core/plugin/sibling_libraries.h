#pragma once

// Loading opyard's other libraries, for a program that links or opens only libopyard.

#include <string>

namespace opyard::detail {

/// Loads a library such as "libopyard_layers" for good, and runs its blocks, as if the program had linked it.
/// It is sought where plugins are. Returns its `dlopen` handle, or null if it is not there. Throws
/// PluginError.
void* load_sibling_library(const std::string& name);

/// Loads libopyard_ops in that way, unless `aten` has an operator already. Only the first call does anything.
void load_built_in_operators();

}  // namespace opyard::detail
