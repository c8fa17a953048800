#pragma once

#include <string>
#include <string_view>

namespace opyard::inspect {

/// For the content of an element, and not for an attribute.
inline std::string html_text(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '<' || c == '&') {
      out += c == '<' ? "&lt;" : "&amp;";
    } else {
      out += c;
    }
  }
  return out;
}

}  // namespace opyard::inspect
