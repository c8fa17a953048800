// `sort` and `topk`. Elements of any dtype become unsigned keys in the wanted order, so there is one sort.

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/scans_and_sorts.h"
#include "kernels/cpu/shares.h"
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
struct Lines {
  std::int64_t length;
  std::int64_t step;
  std::int64_t wanted;  ///< How many of its first elements, once sorted, a line gives.
  std::int64_t out_step;
  std::uint64_t flip;  ///< All ones reverses the order of the keys.

  /// The entries that working on one line takes.
  std::int64_t room() const { return 2 * wanted; }
};

/// Finds the least entries of a line, which it is offered in the order of their indices.
class Selection {
 public:
  Selection(const Lines& lines, Entry* room) : lines_(lines), entries_(room) {}

  /// Once enough are known, an element is a candidate only if it beats one of them.
  bool wants(std::uint64_t key) const { return key < limit_ || count_ < lines_.wanted; }

  [[gnu::noinline]] void add(Entry entry) {
    if (lines_.wanted <= few) {
      insert(entry);
      return;
    }
    entries_[count_++] = entry;
    if (count_ == lines_.room()) keep_least();
  }

  [[gnu::noinline]] const Entry* sorted(std::size_t key_bytes) {
    if (lines_.wanted <= few) return entries_;
    if (lines_.wanted == lines_.length && std::cmp_greater(count_, 12 * key_bytes)) {
      return radix_sort(entries_, entries_ + count_, count_, key_bytes);
    }
    if (count_ > lines_.wanted) keep_least();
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
    count_ = std::min(count_ + 1, lines_.wanted);
    limit_ = entries_[count_ - 1].key;
  }

  void keep_least() {
    std::nth_element(entries_, entries_ + lines_.wanted - 1, entries_ + count_);
    count_ = lines_.wanted;
    limit_ = entries_[count_ - 1].key;
  }

  Lines lines_;
  Entry* entries_;
  std::int64_t count_ = 0;
  std::uint64_t limit_ = std::numeric_limits<std::uint64_t>::max();
};

template <class T>
void sort_line(void* values, std::int64_t* indices, const void* line, Lines lines, Entry* room) {
  const auto* const elements = static_cast<const T*>(line);
  Selection selection(lines, room);
  for (std::int64_t i = 0; i < lines.length; ++i) {
    const std::uint64_t key = sort_key(load_element(elements + i * lines.step)) ^ lines.flip;
    if (selection.wants(key)) selection.add({key, i});
  }
  const Entry* const sorted = selection.sorted(sizeof(T));
  for (std::int64_t i = 0; i < lines.wanted; ++i) {
    static_cast<T*>(values)[i * lines.out_step] = load_element(elements + sorted[i].index * lines.step);
    indices[i * lines.out_step] = sorted[i].index;
  }
}

/// Fills each line of the results with the first elements of that line of `self`, once sorted.
void sort_lines(const std::tuple<Tensor, Tensor>& results, const Tensor& self, std::int64_t dim,
                bool descending) {
  const Tensor& values = std::get<0>(results);
  if (values.numel() == 0) return;
  Lines lines{.length = 1, .step = 0, .wanted = 1, .out_step = 0, .flip = descending ? ~std::uint64_t{0} : 0};
  Dims sizes(self.sizes());
  if (self.dim() > 0) {
    lines = {self.size(dim), self.stride(dim), values.size(dim), values.stride(dim), lines.flip};
    sizes[dim < 0 ? dim + self.dim() : dim] = 1;
  }
  const Dims strides[] = {broadcast_strides(self, sizes.size()), broadcast_strides(values, sizes.size())};
  const LoopPlan plan(sizes, strides);
  const Tiling starts(plan, 1, 1);
  const auto sort_one = visit_dtype(self.dtype(), []<class T>() { return sort_line<T>; });
  auto* const indices = std::get<1>(results).data<std::int64_t>();

  // An element that is kept costs as much as 16 that are not.
  const Shares shares(starts.size(), std::min(lines.length, grain_size) + 16 * lines.wanted);
  // Threads must not throw, so their memory is taken here.
  const std::int64_t room = lines.room() + 4;  // And a cache line between threads.
  const auto entries = std::make_unique_for_overwrite<Entry[]>(shares.size() * room);
  shares.run([&](std::int64_t share, std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      const PerOperand offsets = starts[i].offsets;
      sort_one(element_at(values, offsets[1]), indices + offsets[1], element_at(self, offsets[0]), lines,
               &entries[share * room]);
    }
  });
}

}  // namespace

std::tuple<Tensor, Tensor> sort(const Tensor& self, std::int64_t dim, bool descending) {
  std::tuple results = meta::sort(self, dim, descending);
  sort_lines(results, self, dim, descending);
  return results;
}

std::tuple<Tensor, Tensor> topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool largest,
                                bool sorted) {
  std::tuple results = meta::topk(self, k, dim, largest, sorted);
  sort_lines(results, self, dim, largest);
  return results;
}

}  // namespace opyard::kernels::cpu
