#include "core/plugin/compile/cache_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <thread>

#include <opyard/detail/fail.h>

#include "core/plugin/compile/programs.h"

namespace opyard::detail {
namespace {

constexpr std::string_view scratch_prefix = "opyard-compile-";

/// Unlike create_directories, it makes them private from the start.
bool make_private_folders(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string part = path.substr(0, end);
    if (access(part.c_str(), F_OK) != 0 && mkdir(part.c_str(), 0700) != 0 && errno != EEXIST) return false;
  }
  return true;
}

std::uint64_t cache_limit() {
  const std::string text = variable("OPYARD_CACHE_MEGABYTES");
  std::uint32_t megabytes = 256;
  const char* const end = text.data() + text.size();
  if (const auto read = std::from_chars(text.data(), end, megabytes);
      !text.empty() && (read.ec != std::errc() || read.ptr != end))
    fail<Error>("OPYARD_CACHE_MEGABYTES must be a whole number, but it is '{}'", text);
  return std::uint64_t{megabytes} * 1'000'000;
}

bool is_entry_name(std::string_view name, std::string_view suffix) {
  constexpr std::string_view prefix = "opyard-";
  constexpr std::size_t digits = 16;
  return name.starts_with(prefix) && name.ends_with(suffix) &&
         name.size() == prefix.size() + digits + suffix.size() &&
         name.find_first_not_of("0123456789abcdef", prefix.size()) == prefix.size() + digits;
}

}  // namespace

bool is_own_file(const struct stat& status) noexcept {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> find_cache_folder() {
  cache_limit();  // A wrong one is an error before the work, and not after.
  std::string folder = variable("OPYARD_CACHE_DIR");
  const bool is_named = !folder.empty();
  if (is_named) {
    folder = std::filesystem::absolute(folder);
  } else if (const std::string caches = variable("XDG_CACHE_HOME"); caches.starts_with('/')) {
    folder = caches + "/opyard";
  } else if (const std::string home = variable("HOME"); home.starts_with('/')) {
    folder = home + "/.cache/opyard";
  } else {
    return std::nullopt;
  }
  struct stat status{};
  if (!make_private_folders(folder) || stat((folder + '/').c_str(), &status) != 0) {
    if (!is_named) return std::nullopt;
    fail<Error>("cannot make the cache {}: {}. Set OPYARD_CACHE_DIR to another folder.", folder,
                std::generic_category().message(errno));
  }
  if (is_own_file(status)) return folder;
  fail<Error>("the cache {} {}, who could put code in it. {} OPYARD_CACHE_DIR to a folder of your own.",
              folder,
              status.st_uid != geteuid() ? "belongs to another user" : "can be written by other users",
              status.st_uid != geteuid() ? "Set" : "Give it the mode 700, or set");
}

void trim_cache(const std::string& folder, const std::string& kept) {
  constexpr std::time_t day = std::time_t{24} * 60 * 60;
  std::multimap<std::time_t, std::pair<std::string, std::uint64_t>> by_use;
  std::uint64_t total = 0;
  std::error_code ignored;
  for (std::filesystem::directory_iterator file(folder, ignored), end; file != end; file.increment(ignored)) {
    const std::string name = file->path().filename();
    struct stat status{};
    if (lstat(file->path().c_str(), &status) != 0) continue;
    if (is_entry_name(name, ".so")) {
      total += status.st_size;
      if (!kept.ends_with(name))
        by_use.emplace(status.st_mtime, std::pair(file->path().string(), status.st_size));
    } else if ((name.starts_with(scratch_prefix) || is_entry_name(name, ".so.lock")) &&
               status.st_mtime < std::time(nullptr) - day) {
      std::filesystem::remove_all(file->path(), ignored);
    }
  }
  const std::uint64_t limit = cache_limit();
  for (auto oldest = by_use.begin(); oldest != by_use.end() && total > limit; ++oldest) {
    unlink(oldest->second.first.c_str());
    total -= oldest->second.second;
  }
}

ScratchFolder::ScratchFolder(const std::optional<std::string>& cache) {
  for (const std::string& parent : {cache.value_or(""), variable("TMPDIR"), std::string("/tmp")}) {
    path_ = fmt::format("{}/{}XXXXXX", parent, scratch_prefix);
    if (parent.starts_with('/') && mkdtemp(path_.data()) != nullptr) return;
  }
  fail<Error>("there is no folder to compile it in: {}. Set OPYARD_CACHE_DIR to one.",
              std::generic_category().message(errno));
}

ScratchFolder::~ScratchFolder() {
  try {
    std::filesystem::remove_all(path_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `trim_cache` takes what is left.
  }
}

EntryLock::EntryLock(const std::string& entry)
    : path_(entry + ".lock"), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

EntryLock::~EntryLock() {
  unlink(path_.c_str());
  flock(file_.descriptor(), LOCK_UN);  // Closing is not enough, if a fork has copied the descriptor.
}

}  // namespace opyard::detail
