#pragma once

// From the tensors of a call to the kernel that won the nearest measured call.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <opyard/detail/steering.h>

namespace opyard::detail {

/// The saved choices of one operator at one key. Any thread may use it, with no lock.
///
/// Two calls are as far apart as the points that the logarithms of their sizes make. The search is too slow
/// for each call, so its answers are cached. Sizes are first rounded to a cell, a sixteenth of a doubling
/// wide, so that one answer serves many shapes. Only in a cell that a crossover may cut is each shape cached
/// for itself.
class ChoiceTable {
 public:
  static constexpr std::size_t max_kernels = 250;
  static constexpr std::size_t no_winner = max_kernels;

  /// The calls are of one operator and key, and name at most `max_kernels` kernels.
  ChoiceTable(std::string file, std::vector<MeasuredCall> calls);

  const std::string& file() const noexcept { return file_; }
  Key key() const noexcept { return key_; }
  /// The selectors of those that won any call.
  std::span<const std::string> kernels() const noexcept { return kernels_; }

  /// An index into `kernels`, or `no_winner` if no call was measured with these dtypes.
  std::size_t winner(std::span<const ValueView> args) const;
  /// The call whose winner that is, or null.
  const MeasuredCall* nearest(std::span<const ValueView> args) const;

 private:
  static constexpr std::size_t crossover = max_kernels + 1;
  static constexpr std::size_t cache_sets = 1024;

  struct Point {
    MeasuredCall call;
    std::size_t kernel;
    std::vector<double> logs;  // Of the sizes of all its tensors.
  };
  struct Search {
    const Point* nearest = nullptr;
    bool holds_for_cell = true;
  };
  /// Each entry is a hash, with the answer in place of its low byte. The set's index implies that byte.
  struct alignas(32) CacheSet {
    std::atomic<std::uint64_t> entries[4];
  };

  Search search(std::span<const ValueView> args) const;
  template <bool by_cell>
  std::size_t cached_answer(std::span<const ValueView> args) const;
  std::size_t find_and_cache(std::span<const ValueView> args, std::uint64_t hash, bool by_cell) const;

  std::string file_;
  Key key_;
  std::vector<std::string> kernels_;
  std::vector<Point> points_;
  mutable CacheSet cache_[cache_sets] = {};
};

}  // namespace opyard::detail
