#include "core/plugin/needed_files.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string_view>
#include <vector>

#include <opyard/base/error.h>

#include "core/plugin/plugin_file.h"

namespace opyard::detail {

std::string with_origin(std::string text, const std::string& folder) {
  for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
    for (std::size_t at = 0; (at = text.find(token, at)) != std::string::npos;) {
      const auto next = static_cast<unsigned char>(text[at + token.size()]);
      const bool is_whole = token.ends_with('}') || (std::isalnum(next) == 0 && next != '_');
      if (is_whole) text.replace(at, token.size(), folder);
      at += is_whole ? folder.size() : token.size();
    }
  }
  return text;
}

std::optional<std::string> find_needed(const std::string& name, const ElfFile& elf,
                                       const std::string& origin) {
  const auto if_there = [&](const std::string& written) -> std::optional<std::string> {
    std::string path = with_origin(written, origin);
    if (!file_at(path)) return std::nullopt;
    return path;
  };
  if (name.find('/') != std::string::npos) return if_there(name);
  const auto listed = [&](std::int64_t tag) {
    return elf.value_of(tag) != 0 ? elf.string_at(elf.value_of(tag)) : "";
  };
  const char* const variable = secure_getenv("LD_LIBRARY_PATH");
  const std::string run_path = listed(DT_RUNPATH);
  const std::string folders = (run_path.empty() ? listed(DT_RPATH) : "") + ':' +
                              (variable != nullptr ? variable : "") + ':' + run_path + ':';
  for (std::size_t begin = 0, end = 0; (end = folders.find(':', begin)) != std::string::npos;
       begin = end + 1) {
    if (end == begin) continue;
    if (auto path = if_there(folders.substr(begin, end - begin) + '/' + name)) return path;
  }
  return std::nullopt;
}

void with_library(const std::string& path, absl::FunctionRef<void(const ElfFile&)> use) {
  std::optional<OpenFile> file;
  std::optional<ElfFile> elf;
  try {
    file.emplace(path);
    elf.emplace(*file, file->status().st_size);
  } catch (const Error&) {
    return;
  }
  use(*elf);
}

void walk_libraries(const ElfFile& elf, const std::string& path,
                    absl::FunctionRef<bool(const ElfFile&, const std::string& path)> visit) {
  std::vector<FileId> seen;
  std::vector<std::string> waiting;
  const auto enter = [&](const ElfFile& library, const std::string& its_path) {
    if (!visit(library, its_path)) return;
    const std::string folder = folder_of(its_path);
    for (const std::string& name : library.needed()) {
      std::string next = find_needed(name, library, folder).value_or((folder + '/').append(name));
      const std::optional<FileId> file = file_at(next);
      if (!file || std::ranges::count(seen, *file) > 0) continue;
      seen.push_back(*file);
      waiting.push_back(std::move(next));
    }
  };
  enter(elf, path);
  while (!waiting.empty()) {
    const std::string next = std::move(waiting.back());
    waiting.pop_back();
    with_library(next, [&](const ElfFile& library) { enter(library, next); });
  }
}

}  // namespace opyard::detail
