#include "core/registry/operator_names.h"

#include <algorithm>

#include "core/registry/modules.h"
#include "core/registry/registry.h"

namespace opyard::detail {
namespace {

bool is_in_scope(std::string_view name, std::string_view scope) {
  if (!name.starts_with(scope)) return false;
  const std::string_view rest = name.substr(scope.size());
  return scope.empty() || rest.empty() || rest.starts_with("::") || rest.starts_with('.');
}

}  // namespace

std::vector<std::string> operator_names(std::string_view scope) {
  run_linked_blocks();
  std::vector<std::string> names;
  {
    const Registry& registry = Registry::instance();
    const auto lock = registry.lock();
    for (const OperatorEntry& op : registry.names().entries()) {
      if (op.current != nullptr && is_in_scope(op.name, scope)) names.push_back(op.name);
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace opyard::detail
