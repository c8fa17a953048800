#include <opyard/registry/snapshot.h>

#include <algorithm>

#include <opyard/registry/watcher.h>

#include "core/dispatcher/signature_check.h"
#include "core/registry/modules.h"
#include "core/registry/registry.h"

namespace opyard {
namespace detail {
namespace {

std::optional<std::string> signature_text(const KernelRecord& kernel) {
  if (kernel.data.signature != nullptr) return to_string(*kernel.data.signature);
  if (kernel.stated) return kernel.stated->to_string().substr(kernel.stated->name.size());
  return std::nullopt;
}

Snapshot::Kernel snapshot_of(const KernelRecord& kernel, Key key) {
  return {
      .key = std::string(key.name()),
      .debug = kernel.name.empty() ? "registered at " + kernel.origin.location() : kernel.name,
      .signature = signature_text(kernel),
      .fallthrough = kernel.is_fallthrough(),
      .boxed = true,
      .unboxed = kernel.data.unboxed != nullptr,
      .owner = *kernel.origin.owner,
      .location = kernel.origin.location(),
      .priority = kernel.priority,
      .conditional = kernel.test != nullptr,
  };
}

std::vector<Snapshot::Kernel> snapshot_of(std::vector<const KernelRecord*> kernels, const LiveKeys& keys) {
  std::ranges::sort(
      kernels, [&](const KernelRecord* a, const KernelRecord* b) { return is_listed_before(keys, a, b); });
  std::vector<Snapshot::Kernel> described;
  described.reserve(kernels.size());
  for (const KernelRecord* kernel : kernels) described.push_back(snapshot_of(*kernel, kernel->key));
  return described;
}

Snapshot::Operator snapshot_of(const OperatorEntry& op, const LiveKeys& keys) {
  Snapshot::Operator described{.name = op.name,
                               .kernels = snapshot_of({op.kernels.begin(), op.kernels.end()}, keys)};
  if (op.definitions.empty()) return described;
  const DefinitionRecord& definition = *op.definitions.front();
  described.schema = definition.slot->schema.to_string();
  described.location = definition.origin.location();
  described.debug = "registered at " + described.location;
  described.alias_analysis = "FROM_SCHEMA";
  described.owner = *definition.origin.owner;
  if (const TagList* tags = definition.slot->operator_tags) described.tags.assign(tags->begin(), tags->end());
  return described;
}

/// One at an alias appears at each key that it covers.
std::vector<Snapshot::Kernel> describe_fallbacks(const Registry& registry) {
  const Routing& routing = registry.routing();
  std::vector<Snapshot::Kernel> described;
  for (std::size_t id = 0; id < routing.fallbacks.size(); ++id) {
    for (const KernelRecord* fallback : routing.fallbacks[id])
      described.push_back(snapshot_of(*fallback, routing.keys.key(id)));
  }
  std::vector<const KernelRecord*> waiting;
  for (const KernelRecord* fallback : registry.fallbacks()) {
    if (!routing.keys.id(fallback->key)) waiting.push_back(fallback);
  }
  for (auto& fallback : snapshot_of(waiting, routing.keys)) described.push_back(std::move(fallback));
  return described;
}

}  // namespace
}  // namespace detail

Snapshot take_snapshot() {
  detail::run_linked_blocks();
  const detail::Registry& registry = detail::Registry::instance();
  const auto lock = registry.lock();
  std::vector<const detail::OperatorEntry*> entries;
  for (const detail::OperatorEntry& op : registry.names().entries()) {
    if (!op.definitions.empty() || !op.kernels.empty()) entries.push_back(&op);
  }
  std::ranges::sort(entries, {}, &detail::OperatorEntry::name);

  const detail::LiveKeys& keys = registry.routing().keys;
  Snapshot snapshot{"opyard " OPYARD_VERSION, keys.space(), detail::describe_fallbacks(registry), {}};
  for (const detail::OperatorEntry* op : entries)
    snapshot.operators.push_back(detail::snapshot_of(*op, keys));
  return snapshot;
}

Snapshot::Operator take_snapshot_of(std::string_view name) {
  const detail::Registry& registry = detail::Registry::instance();
  const auto lock = registry.lock();
  const detail::OperatorEntry* const op = registry.names().find(name);
  return op == nullptr ? Snapshot::Operator{.name = std::string(name)}
                       : detail::snapshot_of(*op, registry.routing().keys);
}

}  // namespace opyard
