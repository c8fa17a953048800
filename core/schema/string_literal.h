#pragma once

#include <string>
#include <string_view>

namespace opyard::detail {

class Tokenizer;

/// The one or three quotation marks with which `text` starts.
std::string_view opening_quote(std::string_view text);

/// Takes a string token and gives its value. Throws SchemaError for a bad escape.
std::string parse_string(Tokenizer& tokens);

/// Appends `value` as a string token of printable UTF-8, whatever bytes it holds.
void print_string(std::string& out, std::string_view value);

}  // namespace opyard::detail
