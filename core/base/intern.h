#pragma once

#include <atomic>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>

namespace opyard::detail {

/// A copy of `text` that is never freed, and so outlives the plugin that it came from. Thread-safe, with no
/// lock. Two threads that are first with one text may get a copy each.
inline const std::string* intern(std::string_view text) {
  struct Entry {
    std::string text;
    const Entry* next;
  };
  static constinit std::atomic<const Entry*> buckets[512];
  std::atomic<const Entry*>& bucket = buckets[std::hash<std::string_view>()(text) % std::size(buckets)];
  for (const Entry* entry = bucket; entry != nullptr; entry = entry->next) {
    if (entry->text == text) return &entry->text;
  }
  auto* const added = new Entry{std::string(text), bucket};
  while (!bucket.compare_exchange_weak(added->next, added)) {
  }
  return &added->text;
}

}  // namespace opyard::detail
