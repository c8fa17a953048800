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

inline std::string_view without_python_prefix(std::string_view name) {
  for (const std::string_view prefix : {"torch.ops.", "opyard.ops."}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

/// "aten::add.Tensor" for "torch.ops.aten.add.Tensor" or "aten.add.Tensor". A name that has "::" keeps it.
inline std::string from_python_name(std::string_view name) {
  name = without_python_prefix(name);
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos || name.find("::") != std::string_view::npos) return std::string(name);
  return std::string(name.substr(0, dot)).append("::").append(name.substr(dot + 1));
}

/// Whether the glob `pattern` matches any spelling of `name`. "relu.default" is the overload with no name,
/// and the pattern may be written as in Python: "torch.ops.aten.add*".
inline bool matches_pattern(const std::string& pattern, std::string_view name) {
  constexpr std::string_view no_overload = ".default";
  if (pattern.ends_with(no_overload) && name.find('.') == std::string_view::npos)
    return matches_pattern(pattern.substr(0, pattern.size() - no_overload.size()), name);
  const auto matches = [&](const std::string& glob) {
    return std::ranges::any_of(spellings_of(name), [&](std::string_view spelling) {
      return spelling == glob || ::fnmatch(glob.c_str(), std::string(spelling).c_str(), 0) == 0;
    });
  };
  if (matches(pattern)) return true;
  // "*.out" means the overload, and not an operator of that name in any namespace.
  const std::size_t mark = pattern.find_first_of(".*?[");
  return mark != std::string::npos && pattern[mark] == '.' && matches(from_python_name(pattern));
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
