#include "files/atomic_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "core/base/fail.h"

namespace opyard {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, std::span<const std::string_view> parts) {
  std::FILE* const file = std::fopen(path.c_str(), "wbe");
  bool written = file != nullptr;
  for (const std::string_view part : parts)
    written = written && (part.empty() || std::fwrite(part.data(), 1, part.size(), file) == part.size());
  // The content must reach the disk before the new name does. A pipe or a device cannot be synced.
  written = written && std::fflush(file) == 0 && (::fsync(::fileno(file)) == 0 || errno == EINVAL);
  const bool closed = file != nullptr && std::fclose(file) == 0;
  if (!written || !closed) throw std::system_error(errno, std::generic_category());
}

}  // namespace

void write_atomically(const std::string& path, std::string_view content) {
  write_atomically(path, std::span(&content, 1));
}

void write_atomically(const std::string& path, std::span<const std::string_view> parts) {
  fs::path draft;
  try {
    const fs::file_status old = fs::status(path);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      write_file(path, parts);
      return;
    }
    // Renaming over a symbolic link would replace the link, and not the file that it names.
    const fs::path target = fs::weakly_canonical(path);
    draft = target.parent_path() / fmt::format(".opyard.{}.partial", ::gettid());
    write_file(draft, parts);
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    fs::rename(draft, target);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    detail::fail<Error>("cannot write {}: {}", path, error.code().message());
  }
}

}  // namespace opyard
