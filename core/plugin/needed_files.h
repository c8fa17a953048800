#pragma once

// Where the dynamic linker would look for the libraries that a plugin links.

#include <optional>
#include <string>

#include <absl/functional/function_ref.h>

#include "core/plugin/elf_file.h"

namespace opyard::detail {

/// With `folder` for each $ORIGIN and ${ORIGIN}.
std::string with_origin(std::string text, const std::string& folder);

/// The path that the dynamic linker would take for a DT_NEEDED entry, short of the system's folders.
std::optional<std::string> find_needed(const std::string& name, const ElfFile& elf,
                                       const std::string& origin);

/// Calls `use` if the file is a whole library.
void with_library(const std::string& path, absl::FunctionRef<void(const ElfFile&)> use);

/// Calls `visit` with a library and, if that returns true, goes on to those that it links and that are in its
/// run path or its folder. Each file is visited once.
void walk_libraries(const ElfFile& elf, const std::string& path,
                    absl::FunctionRef<bool(const ElfFile&, const std::string& path)> visit);

}  // namespace opyard::detail
