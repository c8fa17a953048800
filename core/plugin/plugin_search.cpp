#include "core/plugin/plugin_search.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/detail/plugin_finder.h>

#include "core/base/code_image.h"
#include "core/plugin/compile/source.h"

namespace opyard::detail {
namespace {

namespace fs = std::filesystem;

constinit std::atomic<PluginFinder> host_finder{nullptr};

// Made absolute at load, since the program may change its directory later.
const fs::path& own_folder() {
  static const auto* const folder = [] {
    std::error_code ignored;
    return new fs::path(
        fs::absolute(shared_object_at(reinterpret_cast<void*>(&own_folder)).path(), ignored).parent_path());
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
std::string absolute_path(const std::string& path) {
  std::string result = path.starts_with('/') ? path : fs::current_path().string() + '/' + path;
  for (const std::string_view step : {"/./", "//"}) {
    for (std::size_t at = 0; (at = result.find(step, at)) != std::string::npos;)
      result.erase(at, step.size() - 1);
  }
  return result;
}

std::optional<std::string> ask_host(const std::string& name) {
  const PluginFinder finder = host_finder;
  const std::optional<std::string> path = finder != nullptr ? finder(name) : std::nullopt;
  return path ? std::optional(absolute_path(*path)) : std::nullopt;
}

}  // namespace

std::string own_library_folder() { return own_folder(); }

void set_plugin_finder(PluginFinder finder) noexcept { host_finder = finder; }

std::optional<std::string> find_in_plugin_folders(std::initializer_list<std::string> file_names) {
  std::error_code ignored;
  for (const fs::path& folder : search_folders()) {
    for (const std::string& name : file_names) {
      if (fs::is_regular_file(folder / name, ignored)) return absolute_path(folder / name);
    }
  }
  return std::nullopt;
}

std::optional<std::string> locate_device_plugin(const std::string& name) {
  const std::string file_name = "libopyard_" + name + ".so";
  if (std::optional<std::string> found = find_in_plugin_folders({file_name})) return found;
  const std::optional<std::string> installed = ask_host(name);
  return installed && fs::path(*installed).filename() == file_name ? installed : std::nullopt;
}

std::string locate_plugin(const std::string& path_or_name) {
  if (path_or_name.empty() || path_or_name.find('\0') != std::string::npos)
    throw Error("that is not a file's name");
  if (path_or_name.find('/') != std::string::npos || language_of(path_or_name))
    return absolute_path(path_or_name);

  if (const std::optional<std::string> found = find_in_plugin_folders(
          {path_or_name, "lib" + path_or_name + ".so", "libopyard_" + path_or_name + ".so"})) {
    return *found;
  }
  if (const std::optional<std::string> installed = ask_host(path_or_name)) return *installed;
  std::error_code ignored;
  if (fs::is_regular_file(path_or_name, ignored)) {
    fail<Error>("the current directory is not searched. For the file there, write ./{}", path_or_name);
  }
  std::string searched;
  for (const fs::path& folder : search_folders())
    searched += (searched.empty() ? "" : ", ") + folder.string();
  fail<Error>("no plugin of that name is in {}{}. Give its path, or set OPYARD_PLUGIN_PATH.", searched,
              host_finder.load() != nullptr ? ", or in an installed package" : "");
}

}  // namespace opyard::detail
