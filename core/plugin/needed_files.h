#pragma once

// Where the dynamic linker would look for the libraries that a plugin links.

#include <optional>
#include <string>

#include "core/plugin/elf_file.h"

namespace opyard::detail {

/// With `folder` for each $ORIGIN and ${ORIGIN}.
std::string with_origin(std::string text, const std::string& folder);

/// The path that the dynamic linker would take for a DT_NEEDED entry, short of the system's folders.
std::optional<std::string> find_needed(const std::string& name, const ElfFile& elf,
                                       const std::string& origin);

}  // namespace opyard::detail
