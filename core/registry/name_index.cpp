#include "core/registry/name_index.h"

namespace opyard::detail {

NameIndex::NameIndex() : buckets_(&generations_.emplace_back(1024)) {}

void NameIndex::place(Buckets& buckets, OperatorEntry& entry) noexcept {
  std::size_t i = hash_of(entry.name);
  while (buckets[i & (buckets.size() - 1)] != nullptr) ++i;
  buckets[i & (buckets.size() - 1)].store(&entry, std::memory_order_release);  // Pairs with `find`.
}

OperatorEntry& NameIndex::find_or_add(std::string_view name) {
  if (OperatorEntry* known = find(name)) return *known;
  const std::size_t dot = name.find('.');
  OperatorEntry* base = dot == std::string_view::npos ? nullptr : &find_or_add(name.substr(0, dot));

  if (2 * entries_.size() >= generations_.back().size()) {
    Buckets& larger = generations_.emplace_back(4 * generations_.back().size());
    for (OperatorEntry& entry : entries_) place(larger, entry);
    buckets_ = &larger;
  }
  OperatorEntry& entry = entries_.emplace_back(name);
  place(generations_.back(), entry);
  if (base != nullptr) {
    entry.next_overload = base->next_overload.load();
    base->next_overload = &entry;
  }
  return entry;
}

}  // namespace opyard::detail
