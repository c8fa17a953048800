#pragma once

// The files that decide what a compilation makes. The compiler and the linker list those that they read. They
// do not list where they looked first, so those places are worked out here.

#include <string>
#include <vector>

#include "core/plugin/compile/source.h"

namespace opyard::detail {

/// From the dependency file of the compiler, with the source first.
std::vector<std::string> compiler_reads(const std::string& depfile);
/// From that of the linker.
std::vector<std::string> linker_reads(const std::string& depfile);
/// Its contents do not go into the plugin.
bool is_shared_library(const std::string& path);

// Each of these throws Error.

/// Where the user's flags and environment have the compiler look.
std::vector<std::string> header_folders(const Source& source);
/// Those of flags such as @file.
std::vector<std::string> response_files(const Source& source);
/// Where a new file could take the place of one of these headers or libraries.
std::vector<std::string> shadowing_places(const Source& source, const std::vector<std::string>& headers,
                                          const std::vector<std::string>& libraries);

}  // namespace opyard::detail
