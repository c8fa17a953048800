#include "tools/dump_registry/view.h"

#include <unordered_set>

#include <fmt/core.h>

namespace opyard::tools {

std::vector<bool> find_inactive(std::span<const Snapshot::Kernel> kernels) {
  std::vector<bool> inactive;
  std::unordered_set<std::string_view> settled_keys;
  for (const Snapshot::Kernel& kernel : kernels) {
    inactive.push_back(settled_keys.contains(kernel.key));
    if (!kernel.conditional) settled_keys.insert(kernel.key);
  }
  return inactive;
}

std::string describe(const Snapshot::Kernel& kernel) {
  constexpr std::string_view unnamed = "registered at ";
  std::string text = kernel.debug;
  if (text.starts_with(unnamed)) {
    text.erase(0, unnamed.size());
  } else if (!kernel.location.empty()) {
    text.append(text.empty() ? "" : " at ").append(kernel.location);
  }
  if (kernel.priority != 0) text += fmt::format(" (priority {})", kernel.priority);
  if (kernel.conditional) text += " (conditional)";
  return text;
}

std::vector<std::string_view> forms_of(const Snapshot::Kernel& kernel) {
  std::vector<std::string_view> forms;
  if (kernel.fallthrough) forms.emplace_back("fallthrough");
  if (kernel.boxed) forms.emplace_back("boxed");
  if (kernel.unboxed) forms.emplace_back("unboxed");
  return forms;
}

std::string heading_of(const Snapshot::Operator& op) {
  return op.schema ? *op.schema : op.name + " (no schema)";
}

}  // namespace opyard::tools
