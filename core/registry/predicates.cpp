#include <opyard/detail/predicates.h>

#include <algorithm>

#include "core/registry/registry.h"

namespace opyard::detail {
namespace {

const KernelRecord* find_kernel(std::string_view name, KernelPlace place) {
  const Registry& registry = Registry::instance();
  if (place.serial != 0) {
    const auto lock = registry.lock();
    const auto& kernels = registry.names().find(name)->kernels;
    const auto* const found = std::ranges::find(kernels, place.serial, &KernelRecord::serial);
    return found != kernels.end() ? *found : nullptr;
  }
  const Key key = opyard::key(place.key);
  const auto lock = registry.lock();
  std::vector<const KernelRecord*> stack;
  if (!place.is_fallback) {
    for (const KernelRecord* kernel : registry.names().find(name)->kernels) {
      if (kernel->key == key) stack.push_back(kernel);
    }
  } else if (const auto id = registry.routing().keys.id(key)) {
    stack = registry.routing().fallbacks.at(*id);
  }
  return place.position < stack.size() ? stack[place.position] : nullptr;
}

}  // namespace

bool kernel_accepts(Operator op, KernelPlace place, std::span<const ValueView> args) {
  const OperatorSlot& slot = OperatorAccess::slot(op);
  const CallScope keeps_the_kernel(slot, 0);
  const KernelRecord* const kernel = find_kernel(op.name(), place);
  if (slot.table != &keeps_the_kernel.table())
    return kernel_accepts(op, place, args);  // That one may be newer.
  // With another schema in force, the kernel would misread these arguments.
  if (kernel == nullptr || Registry::instance().names().find(op.name())->current != &slot) return false;
  return detaching_exceptions([&] { return kernel->accepts(op, args); });
}

}  // namespace opyard::detail
