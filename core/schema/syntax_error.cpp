#include "core/schema/syntax_error.h"

#include <algorithm>

#include <opyard/base/error.h>
#include <opyard/detail/characters.h>

namespace opyard::detail {
namespace {

constexpr std::size_t window = 100;  // Characters of the schema that a message quotes.
constexpr std::size_t context_after = 30;
constexpr std::size_t max_word_length = 60;
constexpr std::string_view ellipsis = "...";

/// A byte that is no part of a printable character counts as a character of its own.
std::size_t character_length(std::string_view text) {
  return std::max<std::size_t>(printable_length(text), 1);
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(character_length(text));
  return count;
}

/// The characters from `first` up to `last`, on one line and safe for a terminal.
std::string excerpt(std::string_view text, std::size_t first, std::size_t last) {
  std::string shown(first > 0 ? ellipsis : "");
  for (std::size_t i = 0; i < last && !text.empty(); ++i, text.remove_prefix(character_length(text))) {
    if (i < first) continue;
    if (const std::size_t length = printable_length(text); length > 0) {
      shown += text.substr(0, length);
    } else {
      shown += is_space(text.front()) ? ' ' : '?';
    }
  }
  if (!text.empty()) shown += ellipsis;
  return shown;
}

}  // namespace

void throw_syntax_error(std::string_view schema, std::size_t offset, fmt::string_view format,
                        fmt::format_args args) {
  const std::size_t index = count_characters(schema.substr(0, offset));
  const std::size_t last = index + count_characters(schema.substr(offset, context_after));
  const std::size_t first = last > window ? last - window : 0;
  const std::size_t indent = index - first + (first > 0 ? ellipsis.size() : 0);
  throw SchemaError(
      fmt::format("bad schema at column {}: {}\n  {}\n  {}^", index + 1, fmt::vformat(format, args),
                  excerpt(schema, first, first + window), std::string(indent, ' ')),
      index + 1);
}

std::string abridged(std::string_view text) { return excerpt(text, 0, max_word_length); }

}  // namespace opyard::detail
