#include "core/plugin/plugin_file.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <vector>

#include "core/base/code_image.h"
#include "core/base/fail.h"

namespace opyard::detail {
namespace {

namespace fs = std::filesystem;

// Made absolute at load, since the program may change its directory later.
const fs::path& own_folder() {
  static const auto* const folder = [] {
    std::error_code ignored;
    return new fs::path(
        fs::absolute(shared_object_at(reinterpret_cast<void*>(&own_folder)).path, ignored).parent_path());
  }();
  return *folder;
}
[[maybe_unused]] const fs::path& own_folder_at_load = own_folder();

std::vector<fs::path> search_folders() {
  std::vector<fs::path> folders;
  const char* variable = secure_getenv("OPYARD_PLUGIN_PATH");
  for (std::string_view rest = variable != nullptr ? variable : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    // Elsewhere an empty entry means the current directory, and a stray colon makes one by accident.
    if (!folder.empty()) folders.emplace_back(folder);
    rest.remove_prefix(std::min(rest.size(), folder.size() + 1));
  }
  folders.push_back(own_folder() / "opyard");
  folders.push_back(own_folder());
  return folders;
}

/// Without "." steps. ".." stays, since it may follow a symbolic link.
std::string absolute_path(const fs::path& path) {
  fs::path result;
  for (const fs::path& step : fs::absolute(path)) {
    if (step != ".") result /= step;
  }
  return result;
}

class OpenFile {
 public:
  // O_NONBLOCK: opening a named pipe must not wait for a writer.
  explicit OpenFile(const std::string& path)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0)
      throw Error(errno == ENOENT ? "there is no such file" : std::generic_category().message(errno));
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  bool status(struct stat& result) const { return fstat(descriptor_, &result) == 0; }
  template <class T>
  bool read(T& result, std::uint64_t offset) const {
    return pread(descriptor_, &result, sizeof result, static_cast<off_t>(offset)) == sizeof result;
  }

 private:
  int descriptor_;
};

}  // namespace

std::optional<std::string> find_in_plugin_folders(std::initializer_list<std::string> file_names) {
  std::error_code ignored;
  for (const fs::path& folder : search_folders()) {
    for (const std::string& name : file_names) {
      if (fs::is_regular_file(folder / name, ignored)) return absolute_path(folder / name);
    }
  }
  return std::nullopt;
}

std::string locate_plugin(const std::string& path_or_name) {
  if (path_or_name.empty() || path_or_name.find('\0') != std::string::npos)
    throw Error("that is not a file's name");
  if (path_or_name.find('/') != std::string::npos) return absolute_path(path_or_name);

  if (const std::optional<std::string> found = find_in_plugin_folders(
          {path_or_name, "lib" + path_or_name + ".so", "libopyard_" + path_or_name + ".so"})) {
    return *found;
  }
  std::error_code ignored;
  if (fs::is_regular_file(path_or_name, ignored)) {
    fail<Error>("the current directory is not searched. For the file there, write ./{}", path_or_name);
  }
  std::string searched;
  for (const fs::path& folder : search_folders())
    searched += (searched.empty() ? "" : ", ") + folder.string();
  fail<Error>("no plugin of that name is in {}. Give its path, or set OPYARD_PLUGIN_PATH.", searched);
}

FileIdentity inspect_library(const std::string& path) {
  const OpenFile file(path);
  struct stat status{};
  ElfW(Ehdr) header{};
  if (!file.status(status) || !S_ISREG(status.st_mode) || !file.read(header, 0) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN) {
    throw Error("it is not a shared library");
  }
  // For another word size, dlopen has the better message.
  const auto size = static_cast<std::uint64_t>(status.st_size);
  for (unsigned i = 0; header.e_phentsize == sizeof(ElfW(Phdr)) && i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    if (!file.read(segment, header.e_phoff + (i * sizeof segment)) ||
        (segment.p_type == PT_LOAD &&
         (segment.p_filesz > size || segment.p_offset > size - segment.p_filesz))) {
      throw Error("the file is cut short. Is it still being written?");
    }
  }
  return {status.st_dev, status.st_ino, status.st_size,
          (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

}  // namespace opyard::detail
