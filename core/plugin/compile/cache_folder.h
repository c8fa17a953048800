#pragma once

// The user's folder of compiled plugins.

#include <optional>
#include <string>

#include "core/plugin/open_file.h"

namespace opyard::detail {

/// Its absolute path, made if need be. Nothing if the user names none and has no place for one. Throws Error
/// for one that another user owns or can write to.
std::optional<std::string> find_cache_folder();

/// Whether this user owns it, and no other can write to it.
bool is_own_file(const struct stat& status) noexcept;

/// Removes the entries that were used longest ago, but for `kept`, until the rest are within the limit. Also
/// what killed processes left behind. It touches no file with another kind of name.
void trim_cache(const std::string& folder, const std::string& kept);

/// A new folder for one compilation, which is removed with this object.
class ScratchFolder {
 public:
  /// In the cache, so that the result can be renamed into it, or else in TMPDIR. Throws Error.
  explicit ScratchFolder(const std::optional<std::string>& cache);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const noexcept { return path_; }

 private:
  std::string path_;
};

/// Makes the processes that want one entry wait for the first to compile it. It only saves work: the cache is
/// right without it, so it gives up on a holder that is stuck, or a file system with no locks.
class EntryLock {
 public:
  explicit EntryLock(const std::string& entry);
  EntryLock(const EntryLock&) = delete;
  EntryLock& operator=(const EntryLock&) = delete;
  ~EntryLock();

 private:
  std::string path_;
  OpenFile file_;
};

}  // namespace opyard::detail
