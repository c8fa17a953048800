#include "inspect/report.h"

#include <algorithm>
#include <unordered_set>

#include <opyard/detail/format.h>

namespace opyard::inspect {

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

std::string describe_with_owner(const Snapshot::Kernel& kernel) {
  return kernel.owner.empty() ? describe(kernel) : describe(kernel) + " in " + kernel.owner;
}

Snapshot::Kernel without_folders(Snapshot::Kernel kernel) {
  kernel.location.erase(0, kernel.location.rfind('/') + 1);
  if (const std::size_t slash = kernel.debug.rfind('/');
      kernel.debug.starts_with(unnamed) && slash != std::string::npos)
    kernel.debug.erase(unnamed.size(), slash + 1 - unnamed.size());
  return kernel;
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

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string joined(std::span<const std::string> names, std::size_t limit) {
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), limit); ++i)
    text.append(i > 0 ? ", " : "").append(names[i]);
  if (names.size() > limit) text += fmt::format(" and {} more", names.size() - limit);
  return text;
}

}  // namespace opyard::inspect
