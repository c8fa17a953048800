#include "core/plugin/private_copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace opyard::detail {
namespace {

constinit std::atomic<std::size_t> copies_made{0};

/// A mount option or a security policy may forbid it.
bool can_run(const OpenFile& file) {
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.descriptor(), 0);
  return page != MAP_FAILED && munmap(page, 1) == 0;
}

/// Quicker, for a file on no mount: the kernel asks the policy before it refuses the length.
bool policy_lets_run(const OpenFile& file) {
  return mmap(nullptr, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.descriptor(), 0) == MAP_FAILED &&
         errno == EINVAL;
}

}  // namespace

std::optional<PrivateCopy> PrivateCopy::make(const std::string& original,
                                             absl::FunctionRef<bool(const OpenFile&)> fill) {
  const auto serves = [&](const std::optional<PrivateCopy>& copy) { return copy && fill(copy->file_); };
  const std::string own_folder = folder_of(original);
  // Elsewhere the folder has to be written out for $ORIGIN, in a list that colons separate.
  if (own_folder.find(':') == std::string::npos) {
    if (auto copy = in_memory(original); serves(copy)) return copy;
    const char* const folders[] = {secure_getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (const char* folder : folders) {
      if (folder == nullptr || *folder != '/') continue;
      if (auto copy = in_folder(folder, original); serves(copy)) return copy;
    }
  }
  if (auto copy = in_folder(own_folder, original); serves(copy)) return copy;
  return std::nullopt;
}

std::optional<PrivateCopy> PrivateCopy::in_memory(const std::string& original) {
  constexpr std::size_t max_label = 249;  // It shows in the process's memory map.
  OpenFile file(
      memfd_create(original.c_str() + (std::max(original.size(), max_label) - max_label), MFD_CLOEXEC));
  if (file.descriptor() < 0 || !policy_lets_run(file)) return std::nullopt;
  const struct stat own = file.status();
  // By number first, since to a debugger /proc/self is the debugger. /proc may be missing, or number
  // processes as another namespace does.
  for (const std::string& process : {std::to_string(getpid()), std::string("self")}) {
    std::string path =
        spelling("/proc/" + process + "/fd/" + std::to_string(file.descriptor()), copies_made++);
    if (struct stat found{};
        stat(path.c_str(), &found) == 0 && found.st_dev == own.st_dev && found.st_ino == own.st_ino)
      return PrivateCopy(std::move(file), std::move(path), false);
  }
  return std::nullopt;
}

std::optional<PrivateCopy> PrivateCopy::in_folder(const std::string& folder, const std::string& original) {
  const std::string suffix = '-' + file_name_of(original).substr(0, 200);
  std::string path = spelling(folder + "/.opyard-XXXXXX" + suffix, copies_made++);
  OpenFile file(mkostemps(path.data(), static_cast<int>(suffix.size()), O_CLOEXEC));
  if (file.descriptor() < 0) return std::nullopt;
  PrivateCopy copy(std::move(file), std::move(path), true);
  if (!can_run(copy.file_)) return std::nullopt;
  return copy;
}

PrivateCopy::~PrivateCopy() {
  if (is_linked_) unlink(path_.c_str());
}

std::string spelling(const std::string& path, std::size_t number) {
  std::string steps;
  for (; number != 0; number /= 2) steps += number % 2 == 0 ? "./" : ".//";
  return std::string(path).insert(path.rfind('/') + 1, steps);
}

}  // namespace opyard::detail
