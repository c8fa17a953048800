#include "inspect/key_index.h"

#include <algorithm>

namespace opyard::inspect {

KeyIndex::KeyIndex(const Snapshot& snapshot)
    : space_(&snapshot.key_space),
      resolver_(snapshot.key_space),
      fallbacks_(stacks(snapshot.fallbacks)),
      facts_(key_count()) {
  // A snapshot does not say which keys are backends. They are those beneath an autograd key, and those that
  // the yielding composite covers, apart from the autograd keys.
  for (std::size_t id = key_count(); id < resolver_.size(); ++id) {
    for (const std::string& covered : alias(id).covers) {
      KeyFacts& key = facts_[*resolver_.id(covered)];
      key.aliases.push_back(id);
      key.is_autograd |= name(id) == autograd_alias;
      key.is_backend |= !alias(id).yields_to.empty();
    }
  }
  for (std::size_t id = 0; id < key_count(); ++id) {
    KeyFacts& key = facts_[id];
    for (const std::string& beneath : space_->keys[id].over) {
      key.over.push_back(*resolver_.id(beneath));
      facts_[key.over.back()].is_backend = true;
    }
    key.shared = space_->keys[id].shared;
    key.is_autograd |= !key.over.empty();
    if (key.is_autograd) key.is_backend = false;
  }
}

const std::string& KeyIndex::name(std::size_t id) const {
  return id < key_count() ? space_->keys[id].name : alias(id).name;
}

std::string_view KeyIndex::label(detail::Resolution resolution) const {
  using enum TableEntry::Rule;
  switch (resolution.rule) {
    case Kernel: return "kernel";
    case Alias: return alias(resolution.source).label;
    case Ambiguous: return "ambiguous autogradother";
    case Fallback: return "backend fallback";
    case Missing: break;
  }
  return "missing";
}

std::vector<KeyIndex::Stack> KeyIndex::stacks(std::span<const Snapshot::Kernel> kernels) const {
  std::vector<Stack> by_id(resolver_.size());
  for (const Snapshot::Kernel& kernel : kernels) {
    if (const auto id = resolver_.id(kernel.key)) by_id[*id].push_back(&kernel);
  }
  return by_id;
}

std::vector<detail::Presence> KeyIndex::presence(std::span<const Snapshot::Kernel> kernels) const {
  std::vector<detail::Presence> by_id(resolver_.size());
  for (const Snapshot::Kernel& kernel : kernels) {
    if (const auto id = resolver_.id(kernel.key)) detail::add_kernel(by_id[*id], kernel.conditional);
  }
  return by_id;
}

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
  const std::vector<detail::Presence> present = presence(op.kernels);

  std::vector<TableEntry> entries;
  entries.reserve(key_count());
  for (std::size_t key = 0; key < key_count(); ++key) {
    const detail::Resolution found = resolver_.resolve(key, present, !fallbacks_[key].empty());
    // An entry that is missing or ambiguous has itself as its source, and no kernel there.
    entries.push_back({.key = name(key),
                       .rule = found.rule,
                       .label = label(found),
                       .kernel = found.rule == Fallback ? fallback(key) : kernels[found.source]});
    for (const std::size_t rival : resolver_.rivals(key, found, present))
      entries.back().unless.push_back(name(rival));
  }
  return entries;
}

}  // namespace opyard::inspect
