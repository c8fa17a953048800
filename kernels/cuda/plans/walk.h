#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include <opyard/kernel/loop_plan.h>

#include "kernels/cuda/plans/divider.h"

namespace opyard::kernels::cuda {

/// Where a pack starts in each operand, and how many elements it has.
struct Place {
  std::int64_t offsets[max_operands];
  int count;
};

/// A loop plan in the form that a kernel takes: its innermost loop is cut into packs of `width` elements, and
/// the packs are numbered, so that each thread can find its own.
class Walk {
 public:
  /// A kernel's parameters have little room. PyTorch has the same limit.
  static constexpr int max_loops = 25;

  /// These throw ArgumentError for more loops than that.
  explicit Walk(std::span<const LoopPlan::Loop> loops, int width = 1);
  Walk(IntList sizes, std::initializer_list<Dims> strides, int width = 1)
      : Walk(LoopPlan(sizes, strides).loops(), width) {}

  /// The number of packs.
  constexpr std::int64_t size() const { return size_; }
  /// The stride between the elements of a pack.
  constexpr std::int64_t step(std::size_t operand) const { return loops_[0].strides[operand]; }

  /// Sets only the offsets of the first `Operands`.
  template <std::size_t Operands>
  constexpr Place at(std::int64_t index) const {
    const std::int64_t column = digit(0, index) * width_;
    Place place{{}, columns_ - column < width_ ? static_cast<int>(columns_ - column) : width_};
    for (std::size_t i = 0; i < Operands; ++i) place.offsets[i] = column * loops_[0].strides[i];
    for (int loop = 1; loop < count_; ++loop) {
      const std::int64_t steps = digit(loop, index);
      for (std::size_t i = 0; i < Operands; ++i) place.offsets[i] += steps * loops_[loop].strides[i];
    }
    return place;
  }

 private:
  struct Loop {
    Divider size;
    PerOperand strides;
  };

  /// The outermost loop needs no division, so contiguous operands need none at all.
  constexpr std::int64_t digit(int loop, std::int64_t& index) const {
    return loop + 1 == count_ ? index : loops_[loop].size.take_digit(index);
  }

  std::int64_t size_ = 1;
  std::int64_t columns_;
  int width_;
  int count_ = 0;
  Loop loops_[max_loops];
};

}  // namespace opyard::kernels::cuda
