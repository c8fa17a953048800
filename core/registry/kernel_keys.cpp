#include <opyard/detail/kernel_keys.h>

#include "core/registry/registry.h"

namespace opyard::detail {

std::vector<Key> keys_with_kernels(Operator op) {
  const Registry& registry = Registry::instance();
  const auto lock = registry.lock();
  std::vector<Key> keys;
  for (const KernelRecord* kernel : registry.names().find(op.name())->kernels) {
    if (kernel->test == nullptr && !kernel->is_fallthrough()) keys.push_back(kernel->key);
  }
  return keys;
}

}  // namespace opyard::detail
