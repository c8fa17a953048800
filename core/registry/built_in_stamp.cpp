#include <algorithm>

#include <opyard/detail/built_in_stamp.h>

#include "core/registry/registry.h"
#include "core/registry/trace.h"

namespace opyard::detail {
namespace {

/// Call it under the registry's lock, which keeps the table in service.
bool is_taken_over(const OperatorEntry& op) {
  const Slot* const slot = op.current;
  if (slot == nullptr || !op.name.starts_with("aten::")) return false;
  return (slot->table.load()->facts().overridden_keys & dense_keys(0)) != 0 || is_traced(op.name);
}

}  // namespace

std::optional<std::uint64_t> built_in_stamp() {
  // The count of publications, which is even between changes, plus 1 if an operator was taken over then.
  // Relaxed: it leads to no other memory.
  static constinit std::atomic<std::uint64_t> last_answer{0};
  const Registry& registry = Registry::instance();
  std::uint64_t answer = last_answer.load(std::memory_order_relaxed);
  if ((answer & ~std::uint64_t{1}) != registry.publications()) {
    const auto lock = registry.lock();
    answer =
        registry.publications() + (std::ranges::any_of(registry.names().entries(), is_taken_over) ? 1 : 0);
    last_answer.store(answer, std::memory_order_relaxed);
  }
  return answer % 2 == 0 ? std::optional(answer) : std::nullopt;
}

}  // namespace opyard::detail
