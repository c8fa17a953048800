// A draft is locked for as long as its writer lives. That is how others tell it from one that is abandoned.

#include "support/draft.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <cstdio>
#include <ctime>
#include <fstream>
#include <random>

#include <opyard/detail/format.h>

namespace opyard {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".opyard.";
constexpr std::string_view suffix = ".partial";
/// For a draft whose lock may not show here.
constexpr std::time_t seconds_until_abandoned = 3600;

/// How the names start of the drafts made under this kernel, in any container. Some network file systems keep
/// each machine's locks to itself.
std::string local_prefix() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return fmt::format("{}{}.", prefix, boot.substr(0, 8));
}

/// Random, since processes in two containers may have one id.
fs::path new_name(const fs::path& folder) {
  std::random_device random("/dev/urandom");
  return folder / fmt::format("{}{:08x}{:08x}{}", local_prefix(), random(), random(), suffix);
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

/// False if someone else holds it. A file system with no locks counts as granting them.
bool try_lock(const Descriptor& file) {
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace

Draft::Draft(fs::path target, std::span<const std::string_view> parts, std::optional<Permissions> permissions)
    : Draft(std::move(target)) {  // From here on, the destructor cleans up.
  permissions_ = std::move(permissions);
  create(permissions_ ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  if (permissions_) permissions_->apply_to(file_.get());
  write_parts(file_.get(), parts);
  // The content must reach the disk before the name does.
  check_system_call(::fsync(file_.get()) == 0 || errno == EINVAL);
}

Draft::~Draft() {
  if (!name_.empty()) ::unlink(name_.c_str());
}

void Draft::create(mode_t mode) {
  const fs::path folder = target_.parent_path();
  file_ = Descriptor(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (file_.is_open() && file_.is_at(path_of(file_).c_str()) && try_lock(file_)) return;
  // Until it is locked, another process may take it for abandoned.
  do {
    fs::path name = new_name(folder);
    const int number = ::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    check_system_call(number >= 0);
    file_ = Descriptor(number);
    name_ = std::move(name);
  } while (!try_lock(file_) || !fs::exists(name_));
}

void Draft::link() {
  if (!name_.empty()) return;
  fs::path name = new_name(target_.parent_path());
  check_system_call(::linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) ==
                    0);
  name_ = std::move(name);
}

void Draft::commit() {
  link();
  if (permissions_) permissions_->give_away(file_.get());
  const Descriptor folder(::open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  check_system_call(std::rename(name_.c_str(), target_.c_str()) == 0);
  name_.clear();
  ::flock(file_.get(), LOCK_UN);  // Closing would leave it to a forked child.
  file_ = Descriptor();
  ::fsync(folder.get());  // Not every folder can be read or synced, and the file is in place either way.
}

void remove_abandoned_drafts(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (!path.native().ends_with(suffix) || !path.filename().native().starts_with(prefix)) continue;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    if (::fstat(file.get(), &status) != 0) continue;
    const bool is_free = ::flock(file.get(), LOCK_SH | LOCK_NB) == 0;
    if (!is_free && errno == EWOULDBLOCK) continue;
    if ((is_free && path.filename().native().starts_with(local_prefix())) ||
        std::time(nullptr) - status.st_mtime > seconds_until_abandoned)
      ::unlink(path.c_str());
  }
}

void write_parts(int file, std::span<const std::string_view> parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      if (const ssize_t count = ::write(file, rest.data(), rest.size()); count >= 0) {
        rest.remove_prefix(count);
      } else if (errno == EAGAIN) {
        pollfd room{file, POLLOUT, 0};
        ::poll(&room, 1, -1);
      } else {
        check_system_call(errno == EINTR);
      }
    }
  }
}

}  // namespace opyard
