#pragma once

// What is to be compiled, and the files that its text names.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/plugin/source.h>

namespace opyard::detail {

enum class Language : std::uint8_t { Cpp, C, Cuda };

/// Nothing for a name that does not end as a source file's does.
std::optional<Language> language_of(std::string_view path) noexcept;

struct Source {
  Language language = Language::Cpp;
  /// Absolute. For an inline source, it is where the file would be if it were in the current folder.
  std::string path;
  std::string text;
  bool is_inline = false;
  std::vector<std::string> flags;
};

/// Each throws Error.
Source source_in_file(const std::string& path);
Source inline_source(std::string_view text, const InlineOptions& options);

/// A place where the compiler may look for a header that a source names.
struct NamedHeader {
  std::string path;
  std::optional<std::string> text;  ///< Nothing if there is no file.
};

/// Follows the quoted names of #include and __has_include from the source, with no preprocessor. Unlike the
/// compiler's own list, this is there when the compilation fails, and has the files that are missing.
std::vector<NamedHeader> headers_beside(const Source& source);

/// Where the compiler may look for the headers that the text of the file at `path` names: in these folders,
/// and beside it.
std::vector<std::string> places_of_headers(const std::string& path, std::string_view text,
                                           std::span<const std::string> folders);

}  // namespace opyard::detail
