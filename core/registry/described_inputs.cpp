#include <opyard/detail/described_inputs.h>

#include "core/registry/registry.h"

namespace opyard::detail {

std::string described_inputs(std::string_view name) {
  const Registry& registry = Registry::instance();
  const auto lock = registry.lock();
  const OperatorEntry* const op = registry.names().find(name);
  if (op == nullptr) return {};
  const DefinitionRecord* newest = nullptr;
  for (const DefinitionRecord* definition : op->definitions) {
    if (!definition->inputs.empty() && (newest == nullptr || definition->age > newest->age))
      newest = definition;
  }
  return newest == nullptr ? std::string() : newest->inputs;
}

}  // namespace opyard::detail
