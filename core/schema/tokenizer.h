#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/schema/syntax_error.h"

namespace opyard::detail {

struct Token {
  enum class Kind : std::uint8_t { End, Word, Number, String, Symbol };

  Kind kind = Kind::End;
  std::string_view text;  ///< Within the schema, so it also says where the token is. A string has its quotes.
};

/// The tokens of one schema, read on demand with one of look-ahead. It borrows the text.
class Tokenizer {
 public:
  explicit Tokenizer(std::string_view schema) : schema_(schema) { advance(); }

  const Token& peek() const { return next_; }
  /// The text from the next token on.
  std::string_view rest() const { return schema_.substr(offset_of(next_.text)); }
  Token take() {
    const Token token = next_;
    advance();
    return token;
  }

  /// Whether the next token is this symbol or word.
  bool at(std::string_view text) const { return next_.text == text; }
  /// Takes the next token if it is this symbol or word.
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    advance();
    return true;
  }
  /// Takes this symbol, or fails with "expected WHAT".
  void expect(std::string_view symbol, std::string_view what) {
    if (!accept(symbol)) fail_expected(what);
  }
  /// Takes a word, or fails with "expected WHAT".
  std::string_view expect_word(std::string_view what) {
    if (next_.kind != Token::Kind::Word) fail_expected(what);
    return take().text;
  }

  /// Throws a SchemaError that points at the start of `where`, which is a part of the schema.
  template <class... Args>
  [[noreturn, gnu::cold]] void fail(std::string_view where, fmt::format_string<const Args&...> format,
                                    const Args&... args) const {
    throw_syntax_error(schema_, offset_of(where), format_text(format), fmt::make_format_args(args...));
  }
  /// Throws "expected WHAT, found" the next token.
  [[noreturn, gnu::cold]] void fail_expected(std::string_view what) const;

 private:
  std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - schema_.data());
  }
  /// The byte at `offset`, or NUL past the end.
  char byte(std::size_t offset) const { return offset < schema_.size() ? schema_[offset] : '\0'; }

  void advance();
  std::size_t end_of_blanks(std::size_t start) const;
  std::size_t end_of_number(std::size_t start) const;
  std::size_t end_of_string(std::size_t start) const;
  std::size_t end_of_symbol(std::size_t start) const;

  std::string_view schema_;
  std::size_t position_ = 0;  // Just past `next_`.
  Token next_;
};

}  // namespace opyard::detail
