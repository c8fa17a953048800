#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

namespace opyard {

/// Who may use a file: what its replacement takes over.
struct Permissions {
  /// None unless `path` leads to a regular file.
  static std::optional<Permissions> of(const std::filesystem::path& path);

  /// Gives an open file all of this but the owner, as far as the process and the file system allow. It never
  /// lets in anyone whom these keep out.
  void apply_to(int file) const noexcept;
  /// The last step, since only its owner may change a file's mode or link it.
  void give_away(int file) const noexcept;

  uid_t owner;
  gid_t group;
  mode_t mode;
  std::string access_list;  ///< Its POSIX ACL, as the kernel encodes it. Empty if it has none.
};

}  // namespace opyard
