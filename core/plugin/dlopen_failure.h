#pragma once

#include <string>

namespace opyard::detail {

/// Why this thread's dlopen of `name` has just failed, in terms of the plugin's own `path`.
std::string dlopen_failure(const std::string& name, const std::string& path);

}  // namespace opyard::detail
