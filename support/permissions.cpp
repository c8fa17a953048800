#include "support/permissions.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

namespace opyard {
namespace {

constexpr const char* access_list_name = "system.posix_acl_access";
constexpr auto same_owner = static_cast<uid_t>(-1);
constexpr auto same_group = static_cast<gid_t>(-1);

}  // namespace

std::optional<Permissions> Permissions::of(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string list(XATTR_SIZE_MAX, '\0');
  list.resize(std::max<ssize_t>(::getxattr(path.c_str(), access_list_name, list.data(), list.size()), 0));
  return Permissions{status.st_uid, status.st_gid, status.st_mode & ACCESSPERMS, list};
}

void Permissions::apply_to(int file) const noexcept {
  ::fremovexattr(file, access_list_name);  // What the folder hands down.
  bool keeps_group = ::fchown(file, same_owner, group) == 0;
  // With a list, the bits of the group are only its mask.
  if (keeps_group && !access_list.empty())
    keeps_group = ::fsetxattr(file, access_list_name, access_list.data(), access_list.size(), 0) == 0;
  // Another group gets no more than everyone has.
  const mode_t allowed = keeps_group ? ACCESSPERMS : S_IRWXU | S_IRWXO | ((mode & S_IRWXO) << 3U);
  ::fchmod(file, mode & allowed);  // FAT and its like have no modes to keep.
}

void Permissions::give_away(int file) const noexcept {
  [[maybe_unused]] const int refused = ::fchown(file, owner, same_group);  // Only root may.
}

}  // namespace opyard
