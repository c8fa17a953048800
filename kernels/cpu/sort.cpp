// `sort` and `topk`. Elements of any dtype become unsigned keys in the wanted order, so there is one sort.

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/cpu/lines.h"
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

/// Sorts entries that are in the order of their indices, a byte of the keys at a time. Returns which of the
/// two arrays then holds them.
Entry* radix_sort(Entry* entries, Entry* spare, std::int64_t count, std::size_t key_bytes) {
  for (std::size_t shift = 0; shift < 8 * key_bytes; shift += 8) {
    const auto digit = [shift](const Entry& entry) { return (entry.key >> shift) & 0xFF; };
    std::int64_t places[256] = {};
    for (std::int64_t i = 0; i < count; ++i) ++places[digit(entries[i])];
    if (places[digit(*entries)] == count) continue;
    std::exclusive_scan(std::begin(places), std::end(places), places, std::int64_t{0});
    for (std::int64_t i = 0; i < count; ++i) spare[places[digit(entries[i])]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

/// What all lines of a call share.
struct SortedLine {
  std::int64_t length;
  std::int64_t step;
  std::int64_t wanted;  ///< How many of its first elements, once sorted, a line gives.
  std::int64_t value_step;
  std::int64_t index_step;
  std::uint64_t flip;  ///< All ones reverses the order of the keys.

  /// The entries that working on one line takes.
  std::int64_t room() const { return 2 * wanted; }
};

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

  [[gnu::noinline]] const Entry* sorted(std::size_t key_bytes) {
    if (line_.wanted <= few) return entries_;
    if (line_.wanted == line_.length && std::cmp_greater(count_, 12 * key_bytes)) {
      return radix_sort(entries_, entries_ + count_, count_, key_bytes);
    }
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

template <class T>
void sort_line(void* values, std::int64_t* indices, const void* input, SortedLine line, Entry* room) {
  const auto* const elements = static_cast<const T*>(input);
  LineSelection selection(line, room);
  for (std::int64_t i = 0; i < line.length; ++i) {
    const std::uint64_t key = sort_key(load_element(elements + i * line.step)) ^ line.flip;
    if (selection.wants(key)) selection.add({key, i});
  }
  const Entry* const sorted = selection.sorted(sizeof(T));
  for (std::int64_t i = 0; i < line.wanted; ++i) {
    static_cast<T*>(values)[i * line.value_step] = load_element(elements + sorted[i].index * line.step);
    indices[i * line.index_step] = sorted[i].index;
  }
}

}  // namespace

void run(const SortPlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  if (values.numel() == 0) return;
  const Lines lines(plan.dim, {&self, &values, &indices});
  const SortedLine line{.length = lines.length(0),
                        .step = lines.step(0),
                        .wanted = lines.length(1),
                        .value_step = lines.step(1),
                        .index_step = lines.step(2),
                        .flip = plan.descending ? ~std::uint64_t{0} : 0};
  const Tiling starts(lines.starts(), 1, 1);
  const auto sort_one = visit_dtype<dtypes::standard>(self.dtype(), []<class T>() { return sort_line<T>; });

  // An element that is kept costs as much as 16 that are not.
  const Shares shares(starts.size(), std::min(line.length, grain_size) + 16 * line.wanted);
  const std::int64_t room = whole_cache_lines(line.room() * std::int64_t{sizeof(Entry)});
  Workspace memory(shares.size() * room);
  shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      const PerOperand offsets = starts[i].offsets;
      sort_one(element_at(values, offsets[1]), static_cast<std::int64_t*>(element_at(indices, offsets[2])),
               element_at(self, offsets[0]), line, reinterpret_cast<Entry*>(memory.data() + share * room));
    }
  });
}

}  // namespace opyard::kernels::cpu
