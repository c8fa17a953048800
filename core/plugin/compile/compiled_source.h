#pragma once

// From a source to a library, through the cache.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/plugin/compile/cache_entry.h"
#include "core/plugin/compile/cache_folder.h"
#include "core/plugin/compile/command.h"

namespace opyard::detail {

/// The library of a source. It needs no lock.
class CompiledSource {
 public:
  /// Writes the compiler's warnings to standard error. Throws Error with its errors.
  explicit CompiledSource(const Source& source);

  const std::string& path() const noexcept { return path_; }
  /// Another process may have replaced or removed the file at the path by now, so read this.
  const OpenFile& file() const noexcept { return *file_; }
  /// What the compiler read, apart from the headers of opyard and the system.
  std::vector<std::string> local_files() const;

 private:
  bool take_from_cache(const std::string& entry_path);
  /// Returns whether `entry_` has all the inputs, as the compiler read them.
  bool compile(const Source& source, const CompileCommand& command, std::span<const NamedHeader> headers);
  void store(const std::string& cache, const std::string& entry_path);

  CacheEntry entry_;
  std::optional<ScratchFolder> scratch_;  // It has the library, if the cache has not.
  std::string path_;
  std::optional<OpenFile> file_;
};

}  // namespace opyard::detail
