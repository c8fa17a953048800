#include "core/plugin/compile/source.h"

#include <algorithm>
#include <filesystem>

#include <opyard/detail/fail.h>

#include "core/plugin/open_file.h"
#include "core/plugin/plugin_file.h"
#include "core/plugin/private_copy.h"

namespace opyard::detail {
namespace {

struct IncludedName {
  std::string name;
  bool is_quoted;
};

std::vector<IncludedName> included_names(std::string_view text) {
  constexpr std::string_view word = "include";
  std::vector<IncludedName> names;
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos;) {
    at += word.size();
    at = text.find_first_not_of(" \t(", text.substr(at).starts_with("_next") ? at + 5 : at);
    if (at == std::string_view::npos || (text[at] != '"' && text[at] != '<')) continue;
    const bool is_quoted = text[at++] == '"';
    const std::size_t end = text.find_first_of(is_quoted ? "\"\n" : ">\n", at);
    if (end != std::string_view::npos && text[end] != '\n' && end > at)
      names.push_back({std::string(text.substr(at, end - at)), is_quoted});
  }
  return names;
}

Language language_named(const InlineOptions& options) {
  const std::string& name = options.language;
  if (name.empty()) return language_of(options.name).value_or(Language::Cpp);
  if (name == "c++" || name == "cpp") return Language::Cpp;
  if (name == "c") return Language::C;
  if (name == "cuda" || name == "cu") return Language::Cuda;
  fail<Error>("its language must be 'c++', 'c' or 'cuda', but it is '{}'", name);
}

}  // namespace

std::optional<Language> language_of(std::string_view path) noexcept {
  if (path.ends_with(".cpp") || path.ends_with(".cc") || path.ends_with(".cxx")) return Language::Cpp;
  if (path.ends_with(".c")) return Language::C;
  if (path.ends_with(".cu")) return Language::Cuda;
  return std::nullopt;
}

Source source_in_file(const std::string& path) {
  std::optional<std::string> text = OpenFile(path).contents();
  if (!text) throw Error("it is not a file that can be read");
  return {.language = *language_of(path), .path = path, .text = std::move(*text)};
}

Source inline_source(std::string_view text, const InlineOptions& options) {
  const auto is_unfit = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\' || c == '"'; };
  if (options.name.size() > 200 || std::ranges::any_of(options.name, is_unfit))
    throw Error("its name must be of 200 bytes at most, with no slash, quote or control character");
  for (const std::string& flag : options.flags) {
    if (flag.empty() || flag.find('\0') != std::string::npos) throw Error("a flag is empty, or has a null");
  }
  const Language language = language_named(options);
  std::string file_name = options.name.empty() ? "inline" : options.name;
  if (language_of(file_name) != language)
    file_name += language == Language::Cpp ? ".cpp" : (language == Language::C ? ".c" : ".cu");
  return {language, std::filesystem::current_path() / file_name, std::string(text), true, options.flags};
}

std::vector<NamedHeader> headers_beside(const Source& source) {
  std::vector<NamedHeader> headers;
  std::vector<FileId> followed;  // A cycle may spell its paths in ever new ways.
  const auto add_those_of = [&](const std::string& path, std::string_view text) {
    const std::string folder = folder_of(path);
    for (const IncludedName& included : included_names(text)) {
      if (!included.is_quoted) continue;
      std::string header = included.name.starts_with('/') ? included.name : folder + '/' + included.name;
      if (std::ranges::count(headers, header, &NamedHeader::path) > 0) continue;
      const std::optional<FileId> file = file_at(header);
      if (file && std::ranges::count(followed, *file) > 0) continue;
      if (file) followed.push_back(*file);
      std::optional<std::string> contents = contents_of(header);
      headers.push_back({std::move(header), std::move(contents)});
    }
  };
  add_those_of(source.path, source.text);
  // The list grows on the way. `add_those_of` has read its arguments by the time it adds to it.
  for (std::size_t i = 0; i < headers.size(); ++i) {  // NOLINT(modernize-loop-convert)
    if (headers[i].text) add_those_of(headers[i].path, *headers[i].text);
  }
  return headers;
}

std::vector<std::string> places_of_headers(const std::string& path, std::string_view text,
                                           std::span<const std::string> folders) {
  std::vector<std::string> places;
  for (const IncludedName& included : included_names(text)) {
    if (included.name.starts_with('/')) {
      places.push_back(included.name);
      continue;
    }
    if (included.is_quoted) places.push_back(path.substr(0, path.rfind('/') + 1) + included.name);
    for (const std::string& folder : folders) places.push_back(folder + '/' + included.name);
  }
  return places;
}

}  // namespace opyard::detail
