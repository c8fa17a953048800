#include "core/schema/tokenizer.h"

#include <algorithm>

#include <opyard/detail/characters.h>

#include "core/schema/string_literal.h"

namespace opyard::detail {

void Tokenizer::advance() {
  using enum Token::Kind;
  const std::size_t start = end_of_blanks(position_);
  const char first = byte(start);
  std::size_t end = start;
  if (starts_word(first)) {
    next_.kind = Word;
    while (continues_word(byte(end))) ++end;
  } else if (start == schema_.size()) {
    next_.kind = End;
  } else if (is_digit(first) || (first == '.' && is_digit(byte(start + 1)))) {
    next_.kind = Number;
    end = end_of_number(start);
  } else if (first == '"' || first == '\'') {
    next_.kind = String;
    end = end_of_string(start);
  } else {
    next_.kind = Symbol;
    end = end_of_symbol(start);
  }
  next_.text = schema_.substr(start, end - start);
  position_ = end;
}

std::size_t Tokenizer::end_of_blanks(std::size_t start) const {
  std::size_t end = start;
  while (true) {
    while (is_space(byte(end))) ++end;
    if (byte(end) != '#') return end;
    end = std::min(schema_.find('\n', end), schema_.size());
  }
}

// Letters are taken too, so that `1.0f` is reported as one bad number and not as a stray `f`.
std::size_t Tokenizer::end_of_number(std::size_t start) const {
  std::size_t end = start + 1;
  while (true) {
    const char c = byte(end);
    const bool exponent_sign = (c == '-' || c == '+') && (byte(end - 1) == 'e' || byte(end - 1) == 'E');
    if (!continues_word(c) && c != '.' && !exponent_sign) return end;
    ++end;
  }
}

std::size_t Tokenizer::end_of_string(std::size_t start) const {
  const std::string_view quote = opening_quote(schema_.substr(start));
  for (std::size_t end = start + quote.size(); end < schema_.size(); ++end) {
    if (schema_.substr(end).starts_with(quote)) return end + quote.size();
    if (schema_[end] == '\n' && quote.size() == 1) break;
    if (schema_[end] == '\\') ++end;
  }
  fail(schema_.substr(start), "this string is never closed");
}

std::size_t Tokenizer::end_of_symbol(std::size_t start) const {
  const std::string_view text = schema_.substr(start);
  switch (text.front()) {
    case '-': return start + (text.starts_with("->") ? 2 : 1);
    case ':': return start + (text.starts_with("::") ? 2 : 1);
    case '.': return start + (text.starts_with("...") ? 3 : 1);
    default: break;
  }
  // Any other character is a symbol too. The parser knows what it wanted there, and so has the better
  // message.
  const std::size_t length = printable_length(text);
  if (length == 0) fail(text, "unexpected byte {:#04x}", static_cast<unsigned char>(text.front()));
  return start + length;
}

void Tokenizer::fail_expected(std::string_view what) const {
  if (next_.kind == Token::Kind::End) fail(next_.text, "expected {}, found the end of the schema", what);
  fail(next_.text, "expected {}, found '{}'", what, abridged(next_.text));
}

}  // namespace opyard::detail
