#include "core/plugin/needed_files.h"

#include <cctype>
#include <cstdlib>
#include <string_view>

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

}  // namespace opyard::detail
