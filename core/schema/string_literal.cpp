#include "core/schema/string_literal.h"

#include <algorithm>

#include <opyard/detail/characters.h>

#include "core/schema/digits.h"
#include "core/schema/tokenizer.h"

namespace opyard::detail {
namespace {

// In step: a letter after a backslash, and what the pair stands for.
constexpr std::string_view escape_letters = "\\\"'abfntv";
constexpr std::string_view escaped_bytes = "\\\"'\a\b\f\n\t\v";
constexpr std::size_t octal_digits = 3;

/// Appends what the escape at the start of `text` stands for, and returns the escape's length.
std::size_t read_escape(const Tokenizer& tokens, std::string_view text, std::string& value) {
  if (text[1] == '\n') return 2;
  if (const std::size_t i = escape_letters.find(text[1]); i != std::string_view::npos) {
    value += escaped_bytes[i];
    return 2;
  }
  const std::string_view digits = text.substr(1, octal_digits);
  unsigned char byte = 0;
  if (digits.size() != octal_digits || read_digits(digits, byte, 8) != std::errc{}) {
    tokens.fail(text,
                R"(unknown escape. There are \\ \" \' \a \b \f \n \t \v, and octal from \000 to \377.)");
  }
  value += static_cast<char>(byte);
  return 1 + octal_digits;
}

}  // namespace

std::string_view opening_quote(std::string_view text) {
  return text.substr(0, text.starts_with(R"(""")") || text.starts_with("'''") ? 3 : 1);
}

std::string parse_string(Tokenizer& tokens) {
  std::string_view text = tokens.take().text;
  const std::size_t quote = opening_quote(text).size();
  text = text.substr(quote, text.size() - (2 * quote));

  std::string value;
  while (true) {
    const std::string_view plain = text.substr(0, text.find('\\'));
    value += plain;
    text.remove_prefix(plain.size());
    if (text.empty()) break;
    text.remove_prefix(read_escape(tokens, text, value));
  }
  value.shrink_to_fit();
  return value;
}

void print_string(std::string& out, std::string_view value) {
  out += '"';
  while (!value.empty()) {
    const std::size_t length = printable_length(value);
    const std::size_t escape = escaped_bytes.find(value.front());
    if (escape != std::string_view::npos && value.front() != '\'') {
      out += '\\';
      out += escape_letters[escape];
    } else if (length == 0) {
      out += fmt::format("\\{:03o}", static_cast<unsigned char>(value.front()));
    } else {
      out += value.substr(0, length);
    }
    value.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

}  // namespace opyard::detail
