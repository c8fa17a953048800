#pragma once

#include <algorithm>
#include <cstdint>

#include <opyard/kernel/parallel.h>

namespace opyard::kernels::cpu {

/// The indices below a count, cut into one range for each thread that they are worth. It suits loops that
/// carry something from one index to the next, or need memory of their own.
class Shares {
 public:
  /// Each index stands for about `cost` elements, which is at least 1.
  Shares(std::int64_t count, std::int64_t cost) : count_(count) {
    const std::int64_t grains = count / std::max<std::int64_t>(grain_size / cost, 1);
    if (grains > 1) size_ = std::min<std::int64_t>(grains, get_num_threads());
  }

  std::int64_t size() const { return size_; }

  /// Calls `body(share, first, end)` for each range.
  template <class Body>
  void run(const Body& body) const {
    parallel_for_each(size_, grain_size,
                      [&](std::int64_t share) { body(share, start(share), start(share + 1)); });
  }

 private:
  std::int64_t start(std::int64_t share) const {
    return count_ / size_ * share + std::min(share, count_ % size_);
  }

  std::int64_t count_;
  std::int64_t size_ = 1;
};

}  // namespace opyard::kernels::cpu
