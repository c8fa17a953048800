#include "tools/call_op/atomic_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "core/base/fail.h"

namespace opyard::tools {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, std::string_view content) {
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  const bool written =
      file != nullptr && std::fwrite(content.data(), 1, content.size(), file) == content.size();
  const bool closed = file != nullptr && std::fclose(file) == 0;
  if (!written || !closed) throw std::system_error(errno, std::generic_category());
}

}  // namespace

void write_atomically(const std::string& path, std::string_view content) {
  fs::path draft;
  try {
    const fs::file_status old = fs::status(path);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      write_file(path, content);
      return;
    }
    // Renaming over a symbolic link would replace the link, and not the file that it names.
    const fs::path target = fs::weakly_canonical(path);
    draft = target.parent_path() / fmt::format(".call_op.{}.partial", ::getpid());
    write_file(draft, content);
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    fs::rename(draft, target);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    detail::fail<Error>("cannot write {}: {}", path, error.code().message());
  }
}

}  // namespace opyard::tools
