// `median`, `nanmedian` and `kthvalue`. Elements of any dtype become unsigned keys, among which one is
// selected by its rank.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/order_statistics.h"
#include "kernels/plans/scans_and_sorts.h"
#include "kernels/plans/sort_key.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;
using Key = std::uint64_t;

/// An element, by its key and by how many with that key come before it.
struct Ranked {
  Key key;
  int64_t ties_before;
};

/// The element that a stable sort would put at `rank`. It overwrites both arrays, of `count` keys each.
Ranked select_key(Key* keys, Key* spare, int64_t count, int64_t rank) {
  for (int64_t guesses = 2 * static_cast<int64_t>(std::bit_width(static_cast<Key>(count)));; --guesses) {
    // Poor pivots would take quadratic time.
    if (guesses == 0) std::nth_element(keys, keys + rank, keys + count);
    const auto [low, high] = std::minmax(keys[count / 4], keys[count - 1 - count / 4]);
    const Key pivot = guesses == 0 ? keys[rank] : std::clamp(keys[count / 2], low, high);
    int64_t less = 0;
    int64_t greater = 0;
    // Each key is stored at both ends and kept at one at most, since a branch would be mispredicted.
    for (int64_t i = 0; i < count; ++i) {
      const Key key = keys[i];
      spare[less] = spare[count - 1 - greater] = key;
      less += static_cast<int64_t>(key < pivot);
      greater += static_cast<int64_t>(key > pivot);
    }
    std::swap(keys, spare);
    if (rank < less) {
      count = less;
    } else if (rank < count - greater) {
      return {pivot, rank - less};
    } else {
      rank -= count - greater;
      keys += count - greater;
      count = greater;
    }
  }
}

/// Returns the largest of the keys.
template <class T>
Key read_keys(Key* keys, const void* elements, int64_t count) {
  Key largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    keys[i] = sort_key(static_cast<const T*>(elements)[i]);
    largest = std::max(largest, keys[i]);
  }
  return largest;
}

/// Adjacent elements, at least one.
class Line {
 public:
  /// With no `rank`, the middle of its numbers is wanted. With `nan_wins`, its first NaN is, if it has one.
  Line(const Tensor& lines, int64_t length, std::optional<int64_t> rank, bool nan_wins)
      : elements_(static_cast<const std::byte*>(lines.raw_data())),
        length_(length),
        item_size_(static_cast<int64_t>(element_size(lines.dtype()))),
        rank_(rank.value_or((length - 1) / 2)) {
    visit_dtype<dtypes::numeric>(lines.dtype(), [&]<class T>() {
      read_ = read_keys<T>;
      if constexpr (!std::integral<T>) nan_ = sort_key(T(std::numeric_limits<float>::quiet_NaN()));
    });
    if (!rank && !nan_wins) skipped_ = nan_;
    if (!nan_wins) nan_.reset();
  }

  /// The line that is `count` after this one.
  Line advanced(int64_t count) const {
    Line later = *this;
    later.elements_ = element(count * length_);
    if (skipped_) later.rank_ = (length_ - later.count_of(*skipped_) - 1) / 2;
    return later;
  }

  const std::byte* element(int64_t index) const { return elements_ + index * item_size_; }

  /// `room` holds twice as many keys as there are elements.
  int64_t wanted_index(Key* room) const {
    if (length_ <= max_short) return index_by_counting(room);
    if (length_ >= min_long) {
      if (const std::optional<Ranked> found = select_within_sample(room)) return index_of(*found);
    }
    if (read(room, 0, length_) == nan_) return index_of({*nan_, 0});
    if (std::is_sorted(room, room + length_)) return rank_;
    return index_of(select_key(room, room + length_, length_, rank_));
  }

 private:
  static constexpr int64_t max_short = 12;
  static constexpr int64_t min_long = 8192;
  static constexpr int64_t chunk = 512;

  /// Where the keys of a part of the line lie, in relation to two bounds.
  struct Tally {
    int64_t first = 0;  ///< The index at which the part starts.
    int64_t below_low = 0;
    int64_t up_to_low = 0;
    int64_t between = 0;
    int64_t up_to_high = 0;
    Key largest = 0;
  };

  Key read(Key* keys, int64_t first, int64_t count) const { return read_(keys, element(first), count); }

  int64_t count_of(Key wanted) const {
    Key keys[chunk];
    int64_t found = 0;
    for (int64_t first = 0; first < length_; first += chunk) {
      const int64_t count = std::min(chunk, length_ - first);
      if (read(keys, first, count) >= wanted) found += std::count(keys, keys + count, wanted);
    }
    return found;
  }

  int64_t index_by_counting(Key* keys) const {
    if (read(keys, 0, length_) == nan_) return index_of({*nan_, 0});
    int64_t ranks[max_short] = {};
    for (int64_t i = 1; i < length_; ++i) {
      int64_t passed = 0;
      for (int64_t j = 0; j < i; ++j) {
        const int64_t passes = keys[i] < keys[j] ? 1 : 0;
        ranks[j] += passes;
        passed += passes;
      }
      ranks[i] = i - passed;
    }
    int64_t index = 0;
    for (int64_t i = 0; i < length_; ++i) index += ranks[i] == rank_ ? i : 0;
    return index;
  }

  /// Copies the keys that are strictly between the bounds to `kept`.
  Tally tally(int64_t first, int64_t end, Key low, Key high, Key* kept) const {
    Tally sums{first};
    for (Key keys[chunk]; first < end; first += chunk) {
      const int64_t count = std::min(chunk, end - first);
      sums.largest = std::max(sums.largest, read(keys, first, count));
      const Key width = std::max<Key>(high - low, 1) - 1;
      for (const Key key : std::span(keys, count)) {
        kept[sums.between] = key;
        sums.between += static_cast<int64_t>(key - low - 1 < width);
        sums.below_low += static_cast<int64_t>(key < low);
        sums.up_to_high += static_cast<int64_t>(key <= high);
        sums.up_to_low += static_cast<int64_t>(key <= low);
      }
    }
    return sums;
  }

  /// A sample gives two bounds near the rank, so that only the few keys between them need selecting from.
  /// Gives nothing if they miss it.
  std::optional<Ranked> select_within_sample(Key* room) const {
    const int64_t gap = std::max<int64_t>(length_ >> 14, 16);
    const int64_t samples = length_ / gap;
    // Each lies at another place in its gap, so that a period in the data does not mislead.
    for (int64_t i = 0; i < samples; ++i) read(room + i, i * gap + i % gap, 1);
    const auto margin = static_cast<int64_t>(2 * std::sqrt(samples));  // Four standard deviations.
    const auto bound = [&](int64_t rank) {
      std::copy_n(room, samples, room + samples);
      return select_key(room + samples, room + 2 * samples, samples, rank).key;
    };
    const int64_t center = rank_ / gap;
    const Key low = center < margin ? 0 : bound(center - margin);
    const Key high = center + margin >= samples ? ~Key{0} : bound(center + margin);

    const Shares shares(length_, 1);
    std::vector<Tally> parts(shares.size());
    shares.run([&](int64_t share, int64_t first, int64_t end) {
      parts[share] = tally(first, end, low, high, room + first);
    });
    Tally all;
    for (const Tally& part : parts) {
      if (part.largest == nan_) return Ranked{*nan_, 0};
      std::memmove(room + all.between, room + part.first, part.between * sizeof(Key));
      all.below_low += part.below_low;
      all.up_to_low += part.up_to_low;
      all.between += part.between;
      all.up_to_high += part.up_to_high;
    }
    if (rank_ < all.below_low || rank_ >= all.up_to_high) return std::nullopt;
    if (rank_ < all.up_to_low) return Ranked{low, rank_ - all.below_low};
    const int64_t rank = rank_ - all.up_to_low;
    if (rank >= all.between) return Ranked{high, rank - all.between};
    return select_key(room, room + length_, all.between, rank);
  }

  int64_t index_of(Ranked wanted) const {
    Key keys[chunk];
    for (int64_t first = 0; first < length_; first += chunk) {
      const int64_t count = std::min(chunk, length_ - first);
      read(keys, first, count);
      for (int64_t i = 0; i < count; ++i) {
        wanted.ties_before -= keys[i] == wanted.key ? 1 : 0;
        if (wanted.ties_before < 0) return first + i;
      }
    }
    return 0;  // Another process has written to shared memory meanwhile.
  }

  const std::byte* elements_;
  int64_t length_;
  int64_t item_size_;
  int64_t rank_;
  Key (*read_)(Key*, const void*, int64_t) = nullptr;
  std::optional<Key> nan_;      ///< The key of NaN, if that wins.
  std::optional<Key> skipped_;  ///< The key of NaN, if that does not count.
};

/// The elements of `self`, with each line along `dim` after the other.
Tensor packed_lines(const Tensor& self, std::size_t dim) {
  if (self.dim() == 0) return self;
  const auto with_dim_last = [dim](IntList values) {
    Dims moved(values);
    for (std::size_t i = dim + 1; i < moved.size(); ++i) std::swap(moved[i - 1], moved[i]);
    return moved;
  };
  const Dims sizes = with_dim_last(self.sizes());
  const Dims strides = with_dim_last(self.strides());
  return staged_input(make_view(self, sizes, strides, self.storage_offset()), self.dtype());
}

void select_ranks(const Tensor& values, const Tensor& indices, const Tensor& self, std::size_t dim,
                  std::optional<int64_t> rank, bool nan_wins) {
  if (values.numel() == 0) return;
  const int64_t length = self.numel() / values.numel();
  const Tensor lines = packed_lines(self, dim);
  const Line start(lines, length, rank, nan_wins);
  const Tensor medians = staged_result(values, values.dtype(), MemoryFormat::Contiguous);
  const Tensor places = staged_result(indices, ScalarType::Int64, MemoryFormat::Contiguous);
  auto* const value_bytes = static_cast<std::byte*>(medians.raw_data());
  auto* const place = places.data<int64_t>();
  const std::size_t item_size = element_size(self.dtype());

  // An element costs as much as four that are only copied.
  const Shares shares(values.numel(), 4 * std::min(length, grain_size));
  const int64_t room = whole_cache_lines(2 * length * int64_t{sizeof(Key)});
  Workspace memory;
  memory.reserve_sparse(shares.size() * room);
  shares.run([&](int64_t share, int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      const Line line = start.advanced(i);
      place[i] = line.wanted_index(reinterpret_cast<Key*>(memory.data() + share * room));
      std::memcpy(value_bytes + i * item_size, line.element(place[i]), item_size);
    }
  });
  unstage(values, medians);
  unstage(indices, places);
}

}  // namespace

void run(const MedianPlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  select_ranks(values, indices, self, plan.dim, std::nullopt, true);
}

void run(const RankPlan& plan, const Tensor& self, const Tensor& values, const Tensor& indices) {
  select_ranks(values, indices, self, plan.dim, plan.rank, false);
}

}  // namespace opyard::kernels::cpu
