#pragma once

#include <span>
#include <string>
#include <string_view>

namespace opyard {

/// Gives the file at `path` this content, so that a reader sees all of the old or all of the new. Links are
/// followed, and permissions kept. A device, a pipe or standard output ("-") is written in place. Throws
/// Error, and then leaves a regular file as it was.
void write_atomically(const std::string& path, std::string_view content);

/// Likewise, for content that is in parts.
void write_atomically(const std::string& path, std::span<const std::string_view> parts);

struct FileContent {
  std::string path;
  std::string_view content;
};

/// Likewise for several files, none of which is replaced until all are on the disk.
void write_atomically(std::span<const FileContent> files);

}  // namespace opyard
