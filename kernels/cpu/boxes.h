#pragma once

// Cutting a result and its inputs into boxes that suit the cache. A box spans up to four loops, so it is
// large even where the innermost ones are short.

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {

/// A size or a stride for each side of a box, innermost first.
using PerSide = std::array<std::int64_t, 4>;

struct Box {
  std::int64_t volume() const { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }

  PerOperand offsets;  ///< Of its first element.
  PerSide sizes;
};

/// Where the elements of a box lie.
struct BoxPatch {
  void* data;
  ScalarType dtype;
  PerSide strides;
};

inline PerSide dense_strides(const PerSide& sizes) {
  return {1, sizes[0], sizes[0] * sizes[1], sizes[0] * sizes[1] * sizes[2]};
}

/// Copies a box, converting as `element_cast` does.
void convert_box(const BoxPatch& to, const BoxPatch& from, const PerSide& sizes);

/// Whether the closest elements of an operand lie along another loop than those of the result.
bool has_transposed_operand(const LoopPlan& plan);

/// A plan cut into numbered boxes, which threads can share out. It borrows the plan.
class Boxes {
 public:
  /// No box has more than `capacity` elements, which is at least 1024.
  Boxes(const LoopPlan& plan, std::int64_t capacity);

  std::int64_t size() const { return size_; }
  /// The sizes of the first, which no other exceeds.
  const PerSide& sides() const { return sides_; }
  std::int64_t volume() const { return Box{{}, sides_}.volume(); }
  /// How many sides, from the first on, span the whole of their loops.
  std::size_t whole_sides() const;
  PerSide strides_of(std::size_t operand) const;

  Box operator[](std::int64_t index) const;

 private:
  /// Lengthens the boxes along a loop, as far as there is room.
  void grow(std::size_t loop, std::int64_t wanted, std::int64_t capacity);

  std::span<const LoopPlan::Loop> loops_;
  std::int64_t extents_[max_dims];  ///< Of a box along each loop.
  std::int64_t counts_[max_dims];   ///< Of the boxes along each.
  std::array<std::size_t, 4> loop_of_side_{};
  std::size_t side_count_ = 1;
  PerSide sides_{1, 1, 1, 1};
  std::int64_t size_ = 1;
};

}  // namespace opyard::kernels::cpu
