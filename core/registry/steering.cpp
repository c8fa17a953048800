#include "core/registry/steering.h"

#include <algorithm>

#include "core/registry/registry.h"

namespace opyard::detail {
namespace {

/// A plugin's name gains folders when a namesake is loaded.
bool is_same_plugin(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  return a.ends_with(b) && (a.size() == b.size() || a[a.size() - b.size() - 1] == '/');
}

}  // namespace

std::shared_ptr<const ChoiceTable> Steering::choices_at(Key key) const {
  const auto found = std::ranges::find(choices, key, &ChoiceTable::key);
  return found != choices.end() ? *found : nullptr;
}

std::unique_ptr<Steering> copy_steering(const OperatorEntry& op) {
  auto copy = op.steering ? std::make_unique<Steering>(*op.steering) : std::make_unique<Steering>();
  std::erase_if(copy->picked, [&](std::uint64_t serial) {
    return std::ranges::count(op.kernels, serial, &KernelRecord::serial) == 0;
  });
  return copy;
}

void arrange_kernels(OperatorEntry& op) noexcept {
  for (KernelRecord* kernel : op.kernels) kernel->rank = KernelRecord::unranked;
  const auto order = op.steering ? std::span(op.steering->order) : std::span<Steering::Placed>();
  for (std::uint32_t rank = 0; rank < order.size(); ++rank) {
    auto* const kernel = std::ranges::find(op.kernels, order[rank].serial, &KernelRecord::serial);
    if (kernel != op.kernels.end()) (*kernel)->rank = rank;
  }
  std::ranges::sort(op.kernels, KernelRecord::comes_first);
  for (std::uint32_t rank = 0; rank < order.size(); ++rank) {
    if (std::ranges::count(op.kernels, rank, &KernelRecord::rank) > 0) continue;
    const Steering::Placed& gone = order[rank];
    auto* const successor = std::ranges::find_if(op.kernels, [&](const KernelRecord* kernel) {
      return kernel->rank == KernelRecord::unranked && kernel->serial > gone.serial &&
             kernel->key == gone.key && is_same_plugin(*kernel->origin.owner, *gone.owner) &&
             kernel->name == gone.name && !kernel->is_fallthrough();
    });
    if (successor != op.kernels.end()) (*successor)->rank = rank;
  }
  std::ranges::sort(op.kernels, KernelRecord::comes_first);
}

KernelList serving(const OperatorEntry& op, const Routing& routing, std::size_t key, KernelList kernels) {
  const LiveKeys& keys = routing.keys;
  const std::uint64_t bits = keys.bits(key);
  const bool takes_composites =
      (bits & layer_bits) == 0 && (bits != dense_keys(meta_bit) ||
                                   std::ranges::count(op.kernels, keys.key(key), &KernelRecord::key) == 0);
  const auto id = [&](const KernelRecord* kernel) { return keys.id(kernel->key); };
  std::erase_if(kernels, [&](const KernelRecord* kernel) {
    if (!is_alias(kernel->key)) return id(kernel) != key;
    if (kernel->key.name() != autograd_alias && !takes_composites) return true;
    const KeySpace::Alias& alias = keys.space().aliases[id(kernel).value_or(0) - keys.space().keys.size()];
    return std::ranges::count(alias.covers, keys.key(key).name()) == 0;
  });
  std::ranges::sort(kernels, {}, id);
  return kernels;
}

KernelList chosen_kernels(const OperatorEntry& op, const Routing& routing, std::size_t key,
                          std::string_view selector) {
  KernelList kernels = serving(op, routing, key, kernels_fitting(op, selector));
  if (!kernels.empty())
    std::erase_if(kernels,
                  [best = kernels.front()->key](const KernelRecord* other) { return other->key != best; });
  return kernels;
}

}  // namespace opyard::detail
