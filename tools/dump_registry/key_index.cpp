#include "tools/dump_registry/key_index.h"

#include <algorithm>

namespace opyard::tools {

KeyIndex::KeyIndex(const Snapshot& snapshot)
    : space_(&snapshot.key_space),
      resolver_(snapshot.key_space),
      fallbacks_(first_at_each_id(snapshot.fallbacks)) {}

KeyIndex::Kind KeyIndex::kind_of(std::string_view key) const {
  const auto id = resolver_.id(key);
  if (!id) return Kind::Unknown;
  return *id < space_->keys.size() ? Kind::Runtime : Kind::Alias;
}

std::vector<const Snapshot::Kernel*> KeyIndex::first_at_each_id(
    std::span<const Snapshot::Kernel> kernels) const {
  std::vector<const Snapshot::Kernel*> first(resolver_.size());
  for (const Snapshot::Kernel& kernel : kernels) {
    const auto id = resolver_.id(kernel.key);
    if (id && first[*id] == nullptr) first[*id] = &kernel;
  }
  return first;
}

std::vector<TableEntry> KeyIndex::table(const Snapshot::Operator& op) const {
  using enum TableEntry::Rule;
  const auto kernels = first_at_each_id(op.kernels);
  std::vector<std::uint8_t> has_kernel(kernels.size());
  std::ranges::transform(kernels, has_kernel.begin(), [](const auto* kernel) { return kernel != nullptr; });

  const std::size_t key_count = space_->keys.size();
  std::vector<TableEntry> entries;
  entries.reserve(key_count);
  for (std::size_t key = 0; key < key_count; ++key) {
    const auto [rule, source] = resolver_.resolve(key, has_kernel, fallbacks_[key] != nullptr);
    const auto add = [&, found = rule](std::string_view label, const Snapshot::Kernel* kernel) {
      entries.push_back({.key = space_->keys[key].name, .rule = found, .label = label, .kernel = kernel});
    };
    switch (rule) {
      case Kernel: add("kernel", kernels[source]); break;
      case Alias: add(space_->aliases[source - key_count].label, kernels[source]); break;
      case Ambiguous: add("ambiguous autogradother", nullptr); break;
      case Fallback: add("backend fallback", fallbacks_[source]); break;
      case Missing: add("missing", nullptr); break;
    }
  }
  return entries;
}

}  // namespace opyard::tools
