#pragma once

// What a wheel imports besides the shims, and may not find in a process that is not the Python it was built
// for.

#include <string>

namespace opyard::torch_abi {

/// Whether the name is that of a shim, supported or not.
bool is_shim_name(std::string_view name);

/// Null for an import that is left to the dynamic linker.
const void* find_stand_in(const std::string& name);

}  // namespace opyard::torch_abi
