#include "core/plugin/compile/inputs.h"

#include <algorithm>

#include <opyard/detail/format.h>

#include "core/plugin/compile/command.h"
#include "core/plugin/compile/programs.h"
#include "core/plugin/open_file.h"
#include "core/plugin/private_copy.h"

namespace opyard::detail {
namespace {

/// What the first rule of a makefile that a compiler wrote depends on.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> paths(1);
  for (std::size_t i = rule.find(':') + 1; i < rule.size() && rule[i] != '\n'; ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      paths.back() += rule[++i];
    } else if (pair == "\\\n" || rule[i] == ' ') {
      i += rule[i] == ' ' ? 0 : 1;
      paths.emplace_back();
    } else {
      paths.back() += rule[i];
    }
  }
  std::erase(paths, "");
  return paths;
}

void add_folders_of_variable(std::vector<std::string>& folders, const char* name) {
  const std::string list = variable(name);
  for (std::size_t at = 0, end = 0; !list.empty() && end != std::string::npos; at = end + 1) {
    end = list.find(':', at);
    const std::string folder = list.substr(at, end - at);
    folders.push_back(folder.empty() ? "." : folder);
  }
}

}  // namespace

std::vector<std::string> compiler_reads(const std::string& depfile) {
  return prerequisites(contents_of(depfile).value_or(""));
}

// GNU ld escapes nothing, so its first rule cannot be split. But each file also has a rule on a line of its
// own.
std::vector<std::string> linker_reads(const std::string& depfile) {
  const std::string rules = contents_of(depfile).value_or("");
  std::vector<std::string> paths;
  for (std::size_t end = 0; (end = rules.find(":\n", end + 1)) != std::string::npos;) {
    const std::size_t start = rules.rfind('\n', end) + 1;
    std::string path = rules.substr(start, end - start);
    if (stamp_of_file(path).empty()) {
      if (const auto unescaped = prerequisites(':' + path); unescaped.size() == 1) path = unescaped[0];
    }
    if (std::ranges::count(paths, path) == 0) paths.push_back(std::move(path));
  }
  return paths;
}

bool is_shared_library(const std::string& path) {
  return path.ends_with(".so") || file_name_of(path).find(".so.") != std::string::npos;
}

std::vector<std::string> header_folders(const Source& source) {
  std::vector<std::string> folders =
      values_of_flags(user_flags(source), {"-I", "-iquote", "-isystem", "-idirafter"});
  add_folders_of_variable(folders, "CPATH");
  add_folders_of_variable(folders, source.language == Language::C ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH");
  return folders;
}

std::vector<std::string> response_files(const Source& source) {
  return values_of_flags(user_flags(source), {"@", "-Wl,@"});
}

std::vector<std::string> shadowing_places(const Source& source, const std::vector<std::string>& headers,
                                          const std::vector<std::string>& libraries) {
  std::vector<std::string> folders = header_folders(source);
  std::vector<std::string> places = places_of_headers(source.path, source.text, folders);
  for (const std::string& header : headers) {
    const std::string text = contents_of(header).value_or("");
    for (std::string& place : places_of_headers(header, text, folders)) places.push_back(std::move(place));
    // Its name may have come from a macro or a flag.
    for (const std::string& found_in : folders) {
      if (!header.starts_with(found_in)) continue;
      for (const std::string& folder : folders)
        places.push_back(fmt::format("{}/{}", folder, header.substr(found_in.size())));
    }
  }

  folders = values_of_flags(user_flags(source), {"-L", "-Wl,-L"});
  add_folders_of_variable(folders, "LIBRARY_PATH");
  for (const std::string& library : libraries) {
    const std::string name = file_name_of(library);
    if (!name.ends_with(".a") && !name.ends_with(".so")) continue;
    for (const std::string& folder : folders) {
      const std::string stem = fmt::format("{}/{}", folder, name.substr(0, name.rfind('.')));
      places.push_back(stem + ".a");
      if (stamp_of_file(stem + ".so").empty()) places.push_back(stem + ".so");
    }
  }
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  return places;
}

}  // namespace opyard::detail
