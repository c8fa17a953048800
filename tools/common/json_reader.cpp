#include "tools/common/json_reader.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/base/fail.h"

namespace opyard::tools {
namespace {

using detail::fail;

// A pass of its own: given a callback that could do this, nlohmann's parser takes quadratic time.
void check_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      if (++depth > max_json_depth)
        fail<Error>("the JSON is nested deeper than the limit of {}", max_json_depth);
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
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
    return nlohmann::json::parse(text);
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

}  // namespace opyard::tools
