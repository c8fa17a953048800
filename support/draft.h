#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "support/descriptor.h"
#include "support/permissions.h"

namespace opyard {

/// The next content of a regular file, on the disk beside it. Until it is committed, the file is as it was.
/// Where the file system allows, it has no name meanwhile, and so goes with a process that is killed. All of
/// this throws std::system_error.
class Draft {
 public:
  /// With no `permissions`, it gets those of any new file.
  Draft(std::filesystem::path target, std::span<const std::string_view> parts,
        std::optional<Permissions> permissions);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// Gives it a hidden name in the folder. That is the last step that takes room on the disk.
  void link();
  /// Puts it in the place of the target, in one step that outlasts a power cut. A link there is replaced.
  void commit();

 private:
  explicit Draft(std::filesystem::path target) : target_(std::move(target)) {}
  void create(mode_t mode);

  std::filesystem::path target_;
  std::optional<Permissions> permissions_;
  Descriptor file_;
  std::filesystem::path name_;  // Empty while it has none of its own.
};

/// Removes the drafts that killed processes have left in a folder.
void remove_abandoned_drafts(const std::filesystem::path& folder);

/// Writes all of the parts to an open file of any kind. Throws std::system_error.
void write_parts(int file, std::span<const std::string_view> parts);

}  // namespace opyard
