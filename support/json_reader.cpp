#include "support/json_reader.h"

#include <algorithm>
#include <charconv>

#include <nlohmann/json.hpp>

#include <opyard/detail/characters.h>
#include <opyard/detail/fail.h>

namespace opyard {
namespace {

using detail::fail;

/// Calls `visit` with the position of each character that is outside the strings.
template <class Visit>
void for_each_unquoted(std::string_view text, const Visit& visit) {
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      visit(i);
    } else if (text[i] == '\\') {
      ++i;
    }
  }
}

// A pass of its own: given a callback that could do this, nlohmann's parser takes quadratic time.
void check_depth(std::string_view text) {
  int depth = 0;
  for_each_unquoted(text, [&](std::size_t i) {
    if (text[i] == ']' || text[i] == '}') --depth;
    if ((text[i] == '[' || text[i] == '{') && ++depth > max_json_depth)
      fail<Error>("the JSON is nested deeper than the limit of {}", max_json_depth);
  });
}

template <class Integer>
bool overflows(std::string_view digits) {
  Integer value = 0;
  return std::from_chars(digits.data(), digits.data() + digits.size(), value).ec ==
         std::errc::result_out_of_range;
}

/// nlohmann's parser reads an integer that is past 64 bits as a float, and does not say so.
void check_integers(std::string_view text) {
  std::size_t end = 0;
  for_each_unquoted(text, [&](std::size_t i) {
    if (i < end || (text[i] != '-' && !detail::is_digit(text[i]))) return;
    end = text.find_first_not_of("0123456789+-.eE", i);
    const std::string_view number = text.substr(i, end - i);
    if (number.find_first_of(".eE") != std::string_view::npos) return;
    if (text[i] == '-' ? overflows<std::int64_t>(number) : overflows<std::uint64_t>(number))
      fail<Error>("{} is too large for int64. End it with .0 if it is a float.", number);
  });
}

/// The library's reason, less its code, its position, and its quotation of the input, which has no bound.
std::string_view reason_of(std::string_view message) {
  if (const std::size_t dash = message.find(" - "); dash != std::string_view::npos)
    message.remove_prefix(dash + 3);
  return message.substr(0, message.find("; last read"));
}

}  // namespace

nlohmann::json parse_json(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) fail<Error>("it is empty, and not JSON");
  check_depth(text);
  try {
    nlohmann::json parsed = nlohmann::json::parse(text);
    check_integers(text);
    return parsed;
  } catch (const nlohmann::json::parse_error& error) {
    if (error.byte > text.size()) fail<Error>("the JSON is cut short: it ends after {} bytes", text.size());
    const std::string_view read = text.substr(0, error.byte - 1);
    const std::size_t line_start = read.rfind('\n') + 1;  // 0 on the first line.
    fail<Error>("not JSON at line {}, column {}: {}", std::ranges::count(read, '\n') + 1,
                error.byte - line_start, reason_of(error.what()));
  } catch (const nlohmann::json::out_of_range&) {
    fail<Error>("a number in the JSON is too large for 64 bits");
  }
}

}  // namespace opyard
