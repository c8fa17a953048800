#pragma once

// Character classes. Those of <cctype> depend on the locale, and the schema language does not.

#include <cstddef>
#include <string_view>

namespace opyard::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool starts_word(char c) { return (c >= 'a' && c <= 'z') || is_upper(c) || c == '_'; }
constexpr bool continues_word(char c) { return starts_word(c) || is_digit(c); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// The length in bytes of the UTF-8 character that a non-empty `text` starts with, or 0 if that is a
/// control character or is not well formed.
constexpr std::size_t printable_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= ' ' && byte(0) != 0x7F ? 1 : 0;
  if (byte(0) < 0xC2 || byte(0) > 0xF4) return 0;

  std::size_t length = 2;
  char32_t least = 0xA0;  // Anything lower is a control character, or has a shorter encoding.
  if (byte(0) >= 0xF0) {
    length = 4;
    least = 0x10000;
  } else if (byte(0) >= 0xE0) {
    length = 3;
    least = 0x800;
  }
  if (text.size() < length) return 0;
  char32_t code = byte(0) & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
    code = (code << 6U) | (byte(i) & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least && code <= 0x10FFFF && !surrogate ? length : 0;
}

}  // namespace opyard::detail
