#pragma once

// From the tensors of a call to the kernel that won the nearest measured call.

#include <atomic>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <opyard/detail/steering.h>

#include "core/registry/shape_cache.h"

namespace opyard::detail {

/// The saved choices of one operator at one key. Any thread may use it, with no lock.
///
/// Two calls are as far apart as the points that the logarithms of their sizes make. The search is too slow
/// for each call, so its answers are cached by shape, and also by cell unless a crossover may cut the cell. A
/// call looks for its shape first, which is quicker, until the program has shown too many shapes for that.
class ChoiceTable {
 public:
  static constexpr std::size_t max_kernels = 250;

  /// The calls are of one operator and key, and name at most `max_kernels` kernels.
  ChoiceTable(std::string file, std::vector<MeasuredCall> calls);

  const std::string& file() const noexcept { return file_; }
  Key key() const noexcept { return key_; }
  /// The selectors of those that won any call.
  std::span<const std::string> kernels() const noexcept { return kernels_; }

  /// An index into `kernels`, or their count if no call was measured with these dtypes.
  std::size_t winner(std::span<const ValueView> args) const;
  /// The same with no function call, if the answer is cached and no tensor is in a container. Else more than
  /// `max_kernels`.
  [[gnu::always_inline]] std::size_t known_winner(std::span<const ValueView> args) const noexcept {
    // Relaxed: either cache gives right answers.
    return OPYARD_UNLIKELY(shapes_seen_.load(std::memory_order_relaxed) > ShapeCache::comfortable_size)
               ? find_in<true>(by_cell_, args)
               : find_in<false>(by_shape_, args);
  }
  /// The call whose winner that is, or null.
  const MeasuredCall* nearest(std::span<const ValueView> args) const;

 private:
  static constexpr std::size_t crossover = max_kernels + 1;

  struct Point {
    MeasuredCall call;
    std::size_t kernel;
    std::vector<double> logs;  // Of the sizes of all its tensors.
  };
  struct Search {
    const Point* nearest = nullptr;
    bool holds_for_cell = true;
  };

  Search search(std::span<const ValueView> args) const;

  template <bool by_cell>
  [[gnu::always_inline]] static std::size_t find_in(const ShapeCache& cache,
                                                    std::span<const ValueView> args) noexcept {
    ShapeHash<by_cell> hash;
    for (const ValueView& arg : args) {
      if (!OPYARD_UNLIKELY(arg.tag() != Tag::Tensor)) {
        hash.add(*static_cast<const TensorImpl*>(raw(arg).as.pointer));
      } else if (OPYARD_UNLIKELY(arg.is_in(tag_sets::nested))) {
        return max_kernels + 1;
      }
    }
    return cache.find(hash.value());
  }

  std::string file_;
  Key key_;
  std::vector<std::string> kernels_;
  std::vector<Point> points_;
  mutable std::atomic<std::size_t> shapes_seen_ = 0;
  mutable ShapeCache by_shape_;
  mutable ShapeCache by_cell_;
};

}  // namespace opyard::detail
