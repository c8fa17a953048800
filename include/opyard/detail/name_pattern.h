#pragma once

// Patterns for operator names, and lists of names, as dump_registry and OPYARD_TRACE take them.

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace opyard::detail {

/// An operator's name with and without its namespace, and with and without its overload.
inline std::array<std::string_view, 4> spellings_of(std::string_view name) {
  const std::size_t colons = name.find("::");
  const std::string_view local = colons == std::string_view::npos ? name : name.substr(colons + 2);
  return {name, name.substr(0, name.find('.')), local, local.substr(0, local.find('.'))};
}

/// Whether the glob `pattern` matches any spelling of `name`. "relu.default" is the overload with no name.
inline bool matches_pattern(const std::string& pattern, std::string_view name) {
  constexpr std::string_view no_overload = ".default";
  if (pattern.ends_with(no_overload) && name.find('.') == std::string_view::npos)
    return matches_pattern(pattern.substr(0, pattern.size() - no_overload.size()), name);
  return std::ranges::any_of(spellings_of(name), [&](std::string_view spelling) {
    return spelling == pattern || ::fnmatch(pattern.c_str(), std::string(spelling).c_str(), 0) == 0;
  });
}

/// The names in "CPU,Tracer" or "CPU, Tracer".
inline std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> names;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(", \t"), text.size());
    if (end > 0) names.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return names;
}

}  // namespace opyard::detail
