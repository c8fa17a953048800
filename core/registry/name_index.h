#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string_view>
#include <vector>

#include "core/registry/records.h"

namespace opyard::detail {

/// Operator entries by name. Names are only ever added, so readers need neither a lock nor an epoch.
class NameIndex {
 public:
  NameIndex();

  /// For any thread. It may miss an entry that is being added.
  [[gnu::always_inline]] OperatorEntry* find(std::string_view name) const noexcept {
    // Acquire, twice: the array was filled, and the entry named, before they were published.
    const Buckets& buckets = *buckets_.load(std::memory_order_acquire);
    for (std::size_t i = hash_of(name);; ++i) {
      OperatorEntry* entry = buckets[i & (buckets.size() - 1)].load(std::memory_order_acquire);
      if (entry == nullptr || are_equal(entry->name, name)) return entry;
    }
  }

  // These need the registry's lock.
  OperatorEntry& find_or_add(std::string_view name);
  std::deque<OperatorEntry>& entries() noexcept { return entries_; }
  const std::deque<OperatorEntry>& entries() const noexcept { return entries_; }

 private:
  using Buckets = std::vector<std::atomic<OperatorEntry*>>;

  // A name is a few words long, so a call of the library's hash or comparison would be half of a look-up.
  // These read whole words, of which the last may overlap the one before.

  static std::uint64_t word_at(std::string_view name, std::size_t start) noexcept {
    std::uint64_t word = 0;
    std::memcpy(&word, name.data() + start, sizeof word);
    return word;
  }

  static std::size_t hash_of(std::string_view name) noexcept {
    std::uint64_t hash = name.size();
    const auto mix = [&](std::uint64_t word) {
      const __uint128_t product = static_cast<__uint128_t>(hash ^ word) * 0x9E3779B97F4A7C15U;
      hash = static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
    };
    if (OPYARD_UNLIKELY(name.size() < 8)) {
      for (const char character : name) mix(static_cast<unsigned char>(character));
      return hash;
    }
    for (std::size_t i = 0; i < name.size() - 8; i += 8) mix(word_at(name, i));
    mix(word_at(name, name.size() - 8));
    return hash;
  }

  static bool are_equal(std::string_view a, std::string_view b) noexcept {
    if (a.size() != b.size()) return false;
    if (OPYARD_UNLIKELY(b.size() < 8)) {
      std::size_t same = 0;
      while (same < b.size() && a[same] == b[same]) ++same;
      return same == b.size();
    }
    for (std::size_t i = 0; i < b.size() - 8; i += 8) {
      if (word_at(a, i) != word_at(b, i)) return false;
    }
    return word_at(a, b.size() - 8) == word_at(b, b.size() - 8);
  }

  static void place(Buckets& buckets, OperatorEntry& entry) noexcept;

  std::deque<OperatorEntry> entries_;
  std::deque<Buckets>
      generations_;  // A reader may be in an old one. Together they are smaller than the last.
  std::atomic<const Buckets*> buckets_;
};

}  // namespace opyard::detail
