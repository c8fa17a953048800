#include <opyard/kernel/loop_plan.h>

#include <algorithm>
#include <compare>

namespace opyard {
namespace {

std::partial_ordering compare_dims(std::span<const Dims> operands, std::size_t a, std::size_t b) {
  for (const Dims& strides : operands) {
    if (strides[a] != 0 && strides[b] != 0 && strides[a] != strides[b]) return strides[a] <=> strides[b];
  }
  return std::partial_ordering::unordered;
}

/// Whether `outer` starts, in every operand, where `inner` would take its next step.
bool continues(const LoopPlan::Loop& inner, const LoopPlan::Loop& outer) {
  for (std::size_t i = 0; i < max_operands; ++i) {
    if (outer.strides[i] != inner.strides[i] * inner.size) return false;
  }
  return true;
}

void advance(PerOperand& offsets, const LoopPlan::Loop& loop, std::int64_t steps) {
  for (std::size_t i = 0; i < max_operands; ++i) offsets[i] += steps * loop.strides[i];
}

}  // namespace

Dims memory_order(std::span<const Dims> strides) {
  Dims order;
  // An insertion sort, since the order is partial: a dimension passes an unordered one only on its way to one
  // that it lies inside.
  for (std::size_t dim = strides.front().size(); dim-- > 0;) {
    std::size_t place = order.size();
    for (std::size_t i = order.size(); i-- > 0;) {
      const std::partial_ordering relation = compare_dims(strides, dim, order[i]);
      if (std::is_gt(relation)) break;
      if (std::is_lt(relation)) place = i;
    }
    order.push_back(0);
    for (std::size_t i = order.size() - 1; i > place; --i) order[i] = order[i - 1];
    order[place] = static_cast<std::int64_t>(dim);
  }
  return order;
}

LoopPlan::LoopPlan(IntList sizes, std::span<const Dims> strides) {
  OPYARD_CHECK(!strides.empty() && strides.size() <= max_operands, "a loop has 1 to {} operands, not {}",
               max_operands, strides.size());
  for (const std::int64_t dim : memory_order(strides)) {
    if (sizes[dim] == 1) continue;
    Loop loop{.size = sizes[dim], .strides = {}};
    for (std::size_t i = 0; i < strides.size(); ++i) loop.strides[i] = strides[i][dim];
    if (count_ > 0 && continues(loops_[count_ - 1], loop)) {
      loops_[count_ - 1].size *= loop.size;
    } else {
      loops_[count_++] = loop;
    }
  }
  while (count_ < 2) loops_[count_++] = {.size = 1, .strides = {}};
}

Tiling::Tiling(const LoopPlan& plan, std::int64_t max_rows, std::int64_t max_columns)
    : plan_(plan),
      rows_(std::min(max_rows, plan.rows().size)),
      columns_(std::min(max_columns, plan.columns().size)),
      tiles_down_((plan.rows().size - 1) / rows_ + 1),
      tiles_across_((plan.columns().size - 1) / columns_ + 1),
      size_(tiles_down_ * tiles_across_) {
  for (const LoopPlan::Loop& loop : plan.loops().subspan(2)) size_ *= loop.size;
}

Tile Tiling::operator[](std::int64_t index) const {
  const std::int64_t column = take_digit(index, tiles_across_) * columns_;
  const std::int64_t row = take_digit(index, tiles_down_) * rows_;
  Tile tile{.offsets = {},
            .rows = std::min(rows_, plan_.rows().size - row),
            .columns = std::min(columns_, plan_.columns().size - column)};
  advance(tile.offsets, plan_.columns(), column);
  advance(tile.offsets, plan_.rows(), row);
  for (const LoopPlan::Loop& loop : plan_.loops().subspan(2)) {
    advance(tile.offsets, loop, take_digit(index, loop.size));
  }
  return tile;
}

}  // namespace opyard
