#pragma once

// The one loop planner. A kernel gives it a shape and the strides of its operands, and is handed tiles.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <opyard/kernel/dims.h>

namespace opyard {

inline constexpr std::size_t max_operands = 4;

/// A stride or an offset, in elements, for each operand.
using PerOperand = std::array<std::int64_t, max_operands>;

/// Removes the last digit of `number`, written in `base`, and returns it.
constexpr std::int64_t take_digit(std::int64_t& number, std::int64_t base) {
  const std::int64_t digit = number % base;
  number /= base;
  return digit;
}

/// The indices of the dimensions, innermost first, given the strides of one or more operands. Between two
/// dimensions, the first operand whose strides there differ and are not 0 decides. Otherwise it is row-major.
OPYARD_API Dims memory_order(std::span<const Dims> strides);

/// The fewest nested loops that visit each element of a shape, in the order of the first operand's memory.
class OPYARD_API LoopPlan {
 public:
  struct Loop {
    std::int64_t size;
    PerOperand strides;
  };

  /// No size may be 0. There is a `Dims` of strides for each operand.
  LoopPlan(IntList sizes, std::span<const Dims> strides);

  /// Innermost first. There are at least two, of size 1 if need be.
  std::span<const Loop> loops() const { return {loops_, count_}; }
  const Loop& columns() const { return loops_[0]; }
  const Loop& rows() const { return loops_[1]; }

 private:
  std::size_t count_ = 0;
  Loop loops_[max_dims];
};

/// A rectangle of a plan's two innermost loops.
struct Tile {
  PerOperand offsets;  ///< Of its first element.
  std::int64_t rows;
  std::int64_t columns;
};

/// A plan cut into numbered tiles, which threads can share out. It borrows the plan.
class OPYARD_API Tiling {
 public:
  Tiling(const LoopPlan& plan, std::int64_t max_rows, std::int64_t max_columns);

  std::int64_t size() const { return size_; }
  /// The most elements that a tile has.
  std::int64_t tile_area() const { return rows_ * columns_; }
  Tile operator[](std::int64_t index) const;

 private:
  const LoopPlan& plan_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t tiles_down_;
  std::int64_t tiles_across_;
  std::int64_t size_;
};

}  // namespace opyard
