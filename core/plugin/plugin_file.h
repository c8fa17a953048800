#pragma once

// Finding a plugin's file, and looking at it before the dynamic linker does.

#include <sys/types.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

namespace opyard::detail {

/// The absolute path for what was given to `load_plugin`. Throws Error for a name that is nowhere.
std::string locate_plugin(const std::string& path_or_name);

/// The absolute path of the first file with one of these names in the folders that plugins are sought in.
std::optional<std::string> find_in_plugin_folders(std::initializer_list<std::string> file_names);

/// Which file is at a path, and in which state.
struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;
  off_t size = 0;
  std::int64_t modified = 0;

  bool is_same_file(const FileIdentity& other) const {
    return device == other.device && inode == other.inode;
  }
  bool operator==(const FileIdentity&) const = default;
};

/// Throws Error unless the file is a whole shared library. dlopen would crash on one that is cut short.
FileIdentity inspect_library(const std::string& path);

}  // namespace opyard::detail
