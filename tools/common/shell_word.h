#pragma once

// A word as it is typed at a shell, with its quotes and backslashes. Nothing in it is expanded.

#include <cctype>
#include <optional>
#include <string>
#include <string_view>

namespace opyard::tools {

class ShellWord {
 public:
  explicit ShellWord(std::string_view typed) {
    for (const char c : typed) {
      if (ends_in_backslash_) {
        if (quote_ == '"' && std::string_view("$`\"\\").find(c) == std::string_view::npos) text_ += '\\';
        text_ += c;
        ends_in_backslash_ = false;
      } else if (c == '\\' && quote_ != '\'') {
        ends_in_backslash_ = true;
      } else if (quote_ == 0 ? c == '\'' || c == '"' : c == quote_) {
        quote_ = quote_ == 0 ? c : '\0';
      } else {
        text_ += c;
      }
    }
  }

  /// What the program would get.
  const std::string& text() const { return text_; }

  /// What to type next, so that the program gets `ending` after `text()`. None if no text would do.
  std::optional<std::string> continued_by(std::string_view ending) const {
    const std::string_view special = quote_ == '\'' ? "'" : "$`\"\\!";
    const std::string quote = quote_ == 0 ? "" : std::string(1, quote_);
    std::string typed;
    for (const char c : ending) {
      const auto byte = static_cast<unsigned char>(c);
      const bool is_plain = quote_ != 0 ? special.find(c) == std::string_view::npos
                                        : byte > 127 || std::isalnum(byte) != 0 ||
                                              std::string_view("_-+.,/:=").find(c) != std::string_view::npos;
      is_plain ? typed.append(1, c) : typed.append(quote).append({'\\', c}).append(quote);
    }
    if (!ends_in_backslash_) return typed;
    return typed.starts_with('\\') ? std::optional(typed.substr(1)) : std::nullopt;
  }

 private:
  std::string text_;
  char quote_ = 0;  // The one that is still open.
  bool ends_in_backslash_ = false;
};

}  // namespace opyard::tools
