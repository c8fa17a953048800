#pragma once

// One file of the cache: a library, followed by what it was made from and a checksum. Being one file, it
// appears whole or not at all, and what has been checked through a descriptor is what gets loaded.

#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/plugin/open_file.h"

namespace opyard::detail {

/// A file that a compilation read, or looked for.
struct CompilerInput {
  std::string path;
  std::string stamp;   ///< While it is the same, the file need not be read.
  std::string digest;  ///< Both are empty if there was no file.

  /// Nothing if the file may have changed after `start`, so that the compiler may have read something else.
  static std::optional<CompilerInput> unchanged_since(const std::string& path, timespec start);
};

struct CacheEntry {
  std::string recipe;  ///< All that decides the library, but for the inputs.
  std::string warnings;
  std::vector<CompilerInput> inputs;

  /// Nothing if the file is damaged, is for another recipe, or has an input that has changed.
  static std::optional<CacheEntry> read(const OpenFile& file, std::string_view recipe);
  /// What to write for this entry.
  std::string bytes(std::string library) const;
};

/// Sixteen hexadecimal digits, the same in every process.
std::string digest_of(std::string_view bytes);

/// Returns a time that is before that of every later change to a file, and not before that of any earlier
/// one.
timespec start_of_file_time();

}  // namespace opyard::detail
