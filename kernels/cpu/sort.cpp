// `sort` and `topk`. Elements of any dtype become unsigned keys in the wanted order, so there is one sort.

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "kernels/cpu/lines.h"
#include "kernels/cpu/runs.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/scans_and_sorts.h"
#include "kernels/plans/sort_key.h"

namespace opyard::kernels::cpu {
namespace {

struct Entry {
  std::uint64_t key;
  std::int64_t index;

  friend bool operator<(const Entry& a, const Entry& b) {
    return a.key < b.key || (a.key == b.key && a.index < b.index);
  }
};

std::uint64_t key_of(const Entry& entry) { return entry.key; }
std::uint64_t key_of(std::uint64_t word) { return word; }

/// A stable sort by the bits of the keys from `low` up to `high`, a digit at a time. Returns which of the two
/// arrays then holds the items.
template <class Item>
Item* radix_sort(Item* items, Item* spare, std::int64_t count, int low, int high) {
  constexpr int max_digit = 11;
  if (low == high) return items;
  const int widest = count < 4096 ? 8 : max_digit;
  const int passes = (high - low + widest - 1) / widest;
  const int bits = (high - low + passes - 1) / passes;
  const std::uint64_t mask = (1U << bits) - 1;
  // Each pass also counts the digits of the next.
  std::int64_t counts[1 << max_digit];
  std::int64_t places[1 << max_digit];
  std::fill_n(counts, mask + 1, 0);
  for (std::int64_t i = 0; i < count; ++i) ++counts[(key_of(items[i]) >> low) & mask];
  for (int shift = low; shift < high; shift += bits) {
    std::exclusive_scan(counts, counts + mask + 1, places, std::int64_t{0});
    std::fill_n(counts, mask + 1, 0);
    const bool is_last = shift + bits >= high;
    for (std::int64_t i = 0; i < count; ++i) {
      const Item item = items[i];
      const std::uint64_t digits = key_of(item) >> shift;
      spare[places[digits & mask]++] = item;
      if (!is_last) ++counts[(digits >> bits) & mask];
    }
    std::swap(items, spare);
  }
  return items;
}

/// What all lines of a call share.
struct SortedLine {
  std::int64_t length;
  std::int64_t step;
  std::int64_t wanted;  ///< How many of its first elements, once sorted, a line gives.
  std::int64_t value_step;
  std::int64_t index_step;
  std::uint64_t flip;  ///< All ones reverses the order of the keys.
  PerOperand gaps;     ///< From one line to the next, in the input, the values and the indices.

  /// The entries that working on one line takes.
  std::int64_t room() const { return 2 * wanted; }
};

/// The longest lines that are sorted by comparing every pair of elements.
constexpr std::int64_t max_ranked = 96;
/// So many such lines share a vector.
constexpr int ranked_together = 4;
using RankWords [[gnu::vector_size(4 * ranked_together)]] = std::int32_t;

/// Sets the place of each key in the stable order. Keys are signed words, with `lows` if they need two.
template <bool has_lows>
[[gnu::noinline]] void rank_keys(RankWords* ranks, const RankWords* highs, const RankWords* lows,
                                 std::int64_t length) {
  for (std::int64_t i = 0; i < length; ++i) {
    RankWords rank = RankWords{} + static_cast<std::int32_t>(i);
    const RankWords high = highs[i];
    for (std::int64_t j = 0; j < i; ++j) {
      RankWords passes = high < highs[j];  // It is -1 where true.
      if constexpr (has_lows) passes |= (high == highs[j]) & (lows[i] < lows[j]);
      rank += passes;
      ranks[j] -= passes;
    }
    ranks[i] = rank;
  }
}

/// The indices that sort `count` keys, which lie at the start of room for twice as many entries.
[[gnu::noinline]] const std::uint64_t* sorted_indices(Entry* room, std::int64_t count, std::uint64_t least,
                                                      std::uint64_t most) {
  auto* const keys = reinterpret_cast<std::uint64_t*>(room);
  const auto key_bits = static_cast<int>(std::bit_width(most - least));
  const auto index_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
  if (key_bits + index_bits <= 64) {
    // A key and its index fit one word.
    for (std::int64_t i = 0; i < count; ++i) keys[i] = (keys[i] - least) << index_bits | i;
    const std::uint64_t* const words =
        radix_sort(keys, keys + count, count, index_bits, index_bits + key_bits);
    for (std::int64_t i = 0; i < count; ++i) keys[i] = words[i] & ((std::uint64_t{1} << index_bits) - 1);
    return keys;
  }
  for (std::int64_t i = 0; i < count; ++i) room[count + i] = {keys[i] - least, i};
  const Entry* const entries = radix_sort(room + count, room, count, 0, key_bits);
  for (std::int64_t i = 0; i < count; ++i) keys[i] = entries[i].index;
  return keys;
}

/// Finds the least entries of a line, which it is offered in the order of their indices.
class LineSelection {
 public:
  LineSelection(const SortedLine& line, Entry* room) : line_(line), entries_(room) {}

  /// Once enough are known, an element is a candidate only if it beats one of them.
  bool wants(std::uint64_t key) const { return key < limit_ || count_ < line_.wanted; }

  [[gnu::noinline]] void add(Entry entry) {
    if (line_.wanted <= few) {
      insert(entry);
      return;
    }
    entries_[count_++] = entry;
    if (count_ == line_.room()) keep_least();
  }

  [[gnu::noinline]] const Entry* sorted() {
    if (line_.wanted <= few) return entries_;
    if (count_ > line_.wanted) keep_least();
    std::sort(entries_, entries_ + count_);
    return entries_;
  }

 private:
  /// The most entries that are kept in order as they come.
  static constexpr std::int64_t few = 32;

  void insert(Entry entry) {
    std::int64_t place = count_;
    for (; place > 0 && entry.key < entries_[place - 1].key; --place) entries_[place] = entries_[place - 1];
    entries_[place] = entry;
    count_ = std::min(count_ + 1, line_.wanted);
    limit_ = entries_[count_ - 1].key;
  }

  void keep_least() {
    std::nth_element(entries_, entries_ + line_.wanted - 1, entries_ + count_);
    count_ = line_.wanted;
    limit_ = entries_[count_ - 1].key;
  }

  SortedLine line_;
  Entry* entries_;
  std::int64_t count_ = 0;
  std::uint64_t limit_ = std::numeric_limits<std::uint64_t>::max();
};

/// Sorts neighbouring lines.
template <class T>
class LineSorter {
 public:
  static void run(void* values, void* indices, const void* input, const SortedLine& line, std::int64_t count,
                  Entry* room) {
    LineSorter sorter(values, indices, input, line);
    const bool wants_most = 4 * line.wanted >= line.length;
    if (line.length <= (wants_most && count > 1 ? max_ranked : 24)) {
      for (std::int64_t i = 0; i < count; i += ranked_together)
        sorter.by_ranks(i, std::min<std::int64_t>(ranked_together, count - i));
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      if (line.wanted == line.length) {
        sorter.by_digits(i, room);
      } else {
        sorter.by_selection(i, room);
      }
    }
  }

 private:
  LineSorter(void* values, void* indices, const void* input, const SortedLine& line)
      : values_(static_cast<T*>(values)),
        indices_(static_cast<std::int64_t*>(indices)),
        input_(static_cast<const T*>(input)),
        line_(line) {}

  T element(std::int64_t line, std::int64_t index) const {
    return load_element(input_ + line * line_.gaps[0] + index * line_.step);
  }
  std::uint64_t key(std::int64_t line, std::int64_t index) const {
    return sort_key(element(line, index)) ^ line_.flip;
  }
  void put(std::int64_t line, std::int64_t place, std::int64_t index) const {
    values_[line * line_.gaps[1] + place * line_.value_step] = element(line, index);
    indices_[line * line_.gaps[2] + place * line_.index_step] = index;
  }

  [[gnu::always_inline]] void by_ranks(std::int64_t first, std::int64_t count) const {
    constexpr bool has_lows = sizeof(T) > 4;
    constexpr std::uint32_t sign = 1U << 31U;
    RankWords highs[max_ranked];
    RankWords lows[has_lows ? max_ranked : 1];
    RankWords ranks[max_ranked];
    for (std::int64_t i = 0; i < line_.length; ++i) {
      std::uint64_t keys[ranked_together];
#pragma GCC unroll 4
      for (int k = 0; k < ranked_together; ++k)
        keys[k] = key(first + std::min<std::int64_t>(k, count - 1), i);
      const auto words = [&](int shift) {
        const auto word = [&](int k) { return static_cast<std::int32_t>(keys[k] >> shift); };
        return RankWords{word(0), word(1), word(2), word(3)} ^ static_cast<std::int32_t>(sign);
      };
      highs[i] = words(has_lows ? 32 : 0);
      if constexpr (has_lows) lows[i] = words(0);
    }
    rank_keys<has_lows>(ranks, highs, lows, line_.length);
    for (std::int64_t k = 0; k < count; ++k) {
      if (line_.wanted == line_.length) {
        for (std::int64_t i = 0; i < line_.length; ++i) put(first + k, ranks[i][k], i);
        continue;
      }
      std::uint8_t order[max_ranked];
      for (std::int64_t i = 0; i < line_.length; ++i) order[ranks[i][k]] = static_cast<std::uint8_t>(i);
      for (std::int64_t i = 0; i < line_.wanted; ++i) put(first + k, i, order[i]);
    }
  }

  [[gnu::always_inline]] void by_digits(std::int64_t line, Entry* room) const {
    auto* const keys = reinterpret_cast<std::uint64_t*>(room);
    std::uint64_t least = ~std::uint64_t{0};
    std::uint64_t most = 0;
    for (std::int64_t i = 0; i < line_.length; ++i) {
      keys[i] = key(line, i);
      least = std::min(least, keys[i]);
      most = std::max(most, keys[i]);
    }
    if (most - least < 256) {
      // One digit, so each element goes straight to its place.
      std::int64_t places[256] = {};
      for (std::int64_t i = 0; i < line_.length; ++i) ++places[keys[i] - least];
      std::exclusive_scan(places, places + (most - least) + 1, places, std::int64_t{0});
      for (std::int64_t i = 0; i < line_.length; ++i) put(line, places[keys[i] - least]++, i);
      return;
    }
    const std::uint64_t* const order = sorted_indices(room, line_.length, least, most);
    for (std::int64_t i = 0; i < line_.length; ++i) put(line, i, static_cast<std::int64_t>(order[i]));
  }

  [[gnu::always_inline]] void by_selection(std::int64_t line, Entry* room) const {
    LineSelection selection(line_, room);
    for (std::int64_t i = 0; i < line_.length; ++i) {
      if (const std::uint64_t own = key(line, i); selection.wants(own)) selection.add({own, i});
    }
    const Entry* const sorted = selection.sorted();
    for (std::int64_t i = 0; i < line_.wanted; ++i) put(line, i, sorted[i].index);
  }

  T* values_;
  std::int64_t* indices_;
  const T* input_;
  SortedLine line_;
};

}  // namespace

void run(const SortPlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (values.numel() == 0) return;
  const Lines lines(plan.dim, {&self, &values, &indices});
  const SortedLine line{.length = lines.length(0),
                        .step = lines.step(0),
                        .wanted = lines.length(1),
                        .value_step = lines.step(1),
                        .index_step = lines.step(2),
                        .flip = plan.descending ? ~std::uint64_t{0} : 0,
                        .gaps = lines.starts().columns().strides};
  const auto sort_run =
      visit_dtype<dtypes::standard>(self.dtype(), []<class T>() { return LineSorter<T>::run; });

  // An element that is kept costs as much as 16 that are not.
  const Shares shares(values.numel() / line.wanted, std::min(line.length, grain_size) + 16 * line.wanted);
  const std::int64_t room = whole_cache_lines(line.room() * std::int64_t{sizeof(Entry)});
  Workspace memory(shares.size() * room);
  shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
    for_each_run(lines.starts(), first, end, [&](const PerOperand& offsets, std::int64_t count) {
      sort_run(element_at(values, offsets[1]), element_at(indices, offsets[2]), element_at(self, offsets[0]),
               line, count, reinterpret_cast<Entry*>(memory.data() + share * room));
    });
  });
}

}  // namespace opyard::kernels::cpu
