#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <string_view>
#include <vector>

#include "core/registry/records.h"

namespace opyard::detail {

/// Operator entries by name. Names are only ever added, so readers need neither a lock nor an epoch.
class NameIndex {
 public:
  NameIndex();

  /// For any thread. It may miss an entry that is being added.
  OperatorEntry* find(std::string_view name) const noexcept {
    // Acquire, twice: the array was filled, and the entry named, before they were published.
    const Buckets& buckets = *buckets_.load(std::memory_order_acquire);
    for (std::size_t i = std::hash<std::string_view>()(name);; ++i) {
      OperatorEntry* entry = buckets[i & (buckets.size() - 1)].load(std::memory_order_acquire);
      if (entry == nullptr || entry->name == name) return entry;
    }
  }

  // These need the registry's lock.
  OperatorEntry& find_or_add(std::string_view name);
  std::deque<OperatorEntry>& entries() noexcept { return entries_; }
  const std::deque<OperatorEntry>& entries() const noexcept { return entries_; }

 private:
  using Buckets = std::vector<std::atomic<OperatorEntry*>>;

  static void place(Buckets& buckets, OperatorEntry& entry) noexcept;

  std::deque<OperatorEntry> entries_;
  std::deque<Buckets>
      generations_;  // A reader may be in an old one. Together they are smaller than the last.
  std::atomic<const Buckets*> buckets_;
};

}  // namespace opyard::detail
