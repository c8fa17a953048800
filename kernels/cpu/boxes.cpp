#include "kernels/cpu/boxes.h"

#include <algorithm>
#include <cstdlib>

namespace opyard::kernels::cpu {
namespace {

/// The loop along which the elements of an operand are closest, or 0 if it is the same along the first.
std::size_t closest_loop(std::span<const LoopPlan::Loop> loops, std::size_t operand) {
  std::size_t closest = 0;
  for (std::size_t i = 1; i < loops.size(); ++i) {
    const std::int64_t stride = std::abs(loops[i].strides[operand]);
    if (stride != 0 && stride < std::abs(loops[closest].strides[operand])) closest = i;
  }
  return closest;
}

}  // namespace

void convert_box(const BoxPatch& to, const BoxPatch& from, const PerSide& sizes) {
  struct Side {
    std::int64_t size = 1;
    std::int64_t to = 0;
    std::int64_t from = 0;
  };
  Side sides[4] = {{sizes[0], to.strides[0], from.strides[0]}};
  std::size_t last = 0;
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    if (sizes[i] == 1) continue;
    Side& inner = sides[last];
    if (to.strides[i] == inner.size * inner.to && from.strides[i] == inner.size * inner.from) {
      inner.size *= sizes[i];
    } else {
      sides[inner.size == 1 ? last : ++last] = {sizes[i], to.strides[i], from.strides[i]};
    }
  }
  // The longest of the outer sides makes the fewest rectangles.
  for (std::size_t i = 2; i <= last; ++i) {
    if (sides[i].size > sides[1].size) std::swap(sides[1], sides[i]);
  }
  const auto patch = [&](const BoxPatch& box, std::int64_t Side::* stride, std::int64_t i, std::int64_t j) {
    const auto size = static_cast<std::int64_t>(element_size(box.dtype));
    return Patch{static_cast<std::byte*>(box.data) + (i * sides[2].*stride + j * sides[3].*stride) * size,
                 box.dtype, sides[1].*stride, sides[0].*stride};
  };
  for (std::int64_t j = 0; j < sides[3].size; ++j) {
    for (std::int64_t i = 0; i < sides[2].size; ++i)
      convert(patch(to, &Side::to, i, j), patch(from, &Side::from, i, j), sides[1].size, sides[0].size);
  }
}

bool has_transposed_operand(const LoopPlan& plan) {
  for (std::size_t operand = 1; operand < max_operands; ++operand) {
    if (std::abs(plan.columns().strides[operand]) > 1 && closest_loop(plan.loops(), operand) != 0)
      return true;
  }
  return false;
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the arrays are set as far as there are loops.
Boxes::Boxes(const LoopPlan& plan, std::int64_t capacity) : loops_(plan.loops()) {
  for (std::size_t i = 0; i < loops_.size(); ++i) extents_[i] = counts_[i] = 1;
  if (has_transposed_operand(plan)) {
    // Narrow boxes, so that each cache line of such an operand serves several rows.
    grow(0, loops_[0].size <= 64 ? 64 : 32, capacity);
    for (std::size_t operand = 1; operand < max_operands; ++operand) {
      if (const std::size_t loop = closest_loop(loops_, operand); loop != 0) grow(loop, 64, capacity);
    }
  }
  for (std::size_t i = 0; i < loops_.size(); ++i) grow(i, capacity, capacity);

  side_count_ = 0;
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    if (extents_[i] < loops_[i].size) counts_[i] = (loops_[i].size - 1) / extents_[i] + 1;
    size_ *= counts_[i];
    if (i > 0 && extents_[i] == 1) continue;
    loop_of_side_[side_count_] = i;
    sides_[side_count_++] = extents_[i];
  }
}

void Boxes::grow(std::size_t loop, std::int64_t wanted, std::int64_t capacity) {
  const bool is_new_side = loop > 0 && extents_[loop] == 1;
  if (is_new_side && side_count_ == sides_.size()) return;
  std::int64_t others = 1;
  for (std::size_t i = 0; i < loops_.size(); ++i) others *= i == loop ? 1 : extents_[i];
  std::int64_t extent = std::min(wanted, loops_[loop].size);
  if (extent * others > capacity) extent = capacity / others;
  // A loop is cut into whole vectors, if it can be.
  if (extent < loops_[loop].size && extent > 16) extent &= extent > 64 ? -64 : -16;
  if (extent <= extents_[loop]) return;
  extents_[loop] = extent;
  if (is_new_side) ++side_count_;
}

std::size_t Boxes::whole_sides() const {
  std::size_t count = 0;
  while (count < side_count_ && counts_[loop_of_side_[count]] == 1) ++count;
  return count == side_count_ ? sides_.size() : count;
}

PerSide Boxes::strides_of(std::size_t operand) const {
  PerSide strides{};
  for (std::size_t i = 0; i < side_count_; ++i) strides[i] = loops_[loop_of_side_[i]].strides[operand];
  return strides;
}

Box Boxes::operator[](std::int64_t index) const {
  Box box{{}, sides_};
  for (std::size_t loop = 0; index > 0; ++loop) {
    if (counts_[loop] == 1) continue;
    const std::int64_t start = take_digit(index, counts_[loop]) * extents_[loop];
    for (std::size_t i = 0; i < max_operands; ++i) box.offsets[i] += start * loops_[loop].strides[i];
    for (std::size_t side = 0; side < side_count_; ++side) {
      if (loop_of_side_[side] == loop) box.sizes[side] = std::min(sides_[side], loops_[loop].size - start);
    }
  }
  return box;
}

}  // namespace opyard::kernels::cpu
