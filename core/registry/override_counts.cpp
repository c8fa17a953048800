#include "core/registry/override_counts.h"

#include <atomic>
#include <bit>

#include <opyard/detail/overrides.h>

namespace opyard::detail {
namespace {

constinit std::int64_t operators_at[64] = {};
constinit std::atomic<std::uint64_t> anywhere{0};

std::uint64_t overridden_in(const Table& table) {
  return table.facts().slot == nullptr ? 0 : table.facts().overridden_keys;
}

}  // namespace

// Relaxed: a call that races with a registration may as well have come before it.

void count_overrides(const Table& old, const Table& replacement) noexcept {
  const std::uint64_t now = overridden_in(replacement);
  std::uint64_t keys = anywhere.load(std::memory_order_relaxed);
  for (std::uint64_t changed = overridden_in(old) ^ now; changed != 0; changed &= changed - 1) {
    const int index = std::countr_zero(changed);
    const std::uint64_t bit = std::uint64_t{1} << index;
    operators_at[index] += (now & bit) != 0 ? 1 : -1;
    keys = operators_at[index] > 0 ? keys | bit : keys & ~bit;
  }
  anywhere.store(keys, std::memory_order_relaxed);
}

std::uint64_t keys_overridden_anywhere() noexcept { return anywhere.load(std::memory_order_relaxed); }

}  // namespace opyard::detail
