#pragma once

#include <string>
#include <string_view>

#include <opyard/detail/characters.h>
#include <opyard/detail/format.h>

namespace opyard::detail {

/// `text` with `\xNN` for each byte of a control character or of invalid UTF-8.
inline std::string terminal_safe(std::string_view text) {
  std::string safe;
  std::size_t run = 0;  // Printable bytes at the start of `text`.
  while (run < text.size()) {
    if (const std::size_t length = printable_length(text.substr(run)); length > 0) {
      run += length;
      continue;
    }
    safe += fmt::format("{}\\x{:02x}", text.substr(0, run), static_cast<unsigned char>(text[run]));
    text.remove_prefix(run + 1);
    run = 0;
  }
  safe += text;
  return safe;
}

}  // namespace opyard::detail
