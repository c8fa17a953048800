#pragma once

#include <string>
#include <string_view>

#include <opyard/registry/snapshot.h>

namespace opyard::tools {

/// The snapshot that the JSON `text` holds, with its operators sorted by name. Unknown fields are passed
/// over, and schemas stay as they are stored. Throws Error, with one line that names the cause.
Snapshot parse_snapshot(std::string_view text);

/// As `parse_snapshot`, from a file or "-". Errors name the file.
Snapshot load_snapshot(const std::string& path);

}  // namespace opyard::tools
