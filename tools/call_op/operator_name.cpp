#include "tools/call_op/operator_name.h"

#include <opyard/detail/name_pattern.h>
#include <opyard/registry/lookup.h>

namespace opyard::tools {
namespace {

bool names_some_operator(std::string_view name) {
  return !find_overloads(name.substr(0, name.find('.'))).empty();
}

}  // namespace

std::string registry_name(std::string_view typed) {
  std::string dotted = detail::from_python_name(typed);
  if (typed.find("::") != std::string_view::npos) return dotted;
  const std::string_view local = detail::without_python_prefix(typed);
  std::string in_aten = "aten::" + std::string(local);
  if (dotted == local) return in_aten;
  // "a.b" is the operator b of the namespace a, or the overload b of aten::a.
  if (!find_overloads(in_aten).empty()) return in_aten;
  return names_some_operator(dotted) || !names_some_operator(in_aten) ? dotted : in_aten;
}

std::vector<Operator> overloads_named(std::string_view typed) {
  const std::string name = registry_name(typed);
  std::vector<Operator> overloads = find_overloads(name);
  if (overloads.empty()) overloads.push_back(find_operator(name));
  return overloads;
}

}  // namespace opyard::tools
