#pragma once

#include <span>
#include <string>
#include <string_view>

namespace opyard {

/// Gives the file at `path` this content, so that a reader sees all of the old or all of the new. A device or
/// a pipe is written in place. Throws Error, and then leaves a regular file as it was.
void write_atomically(const std::string& path, std::string_view content);
/// Likewise, with the content in parts.
void write_atomically(const std::string& path, std::span<const std::string_view> parts);

}  // namespace opyard
