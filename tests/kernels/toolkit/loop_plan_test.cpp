#include <algorithm>

#include <opyard/kernel/loop_plan.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::kernels {
namespace {

LoopPlan plan_of(IntList sizes, IntList first, IntList second) {
  const Dims strides[] = {Dims(first), Dims(second)};
  return LoopPlan(sizes, strides);
}

Shape loop_sizes(const LoopPlan& plan) {
  Shape sizes;
  for (const LoopPlan::Loop& loop : plan.loops()) sizes.push_back(loop.size);
  return sizes;
}

TEST_CASE("the planner merges the dimensions that every operand allows") {
  CHECK(loop_sizes(plan_of({2, 3, 1, 4}, {12, 4, 0, 1}, {24, 8, 0, 2})) == Shape{24, 1});
  CHECK(loop_sizes(plan_of({2, 3, 4}, {1, 2, 6}, {1, 2, 6})) == Shape{24, 1});
  CHECK(loop_sizes(plan_of({2, 3, 4}, {12, 4, 1}, {0, 0, 1})) == Shape{4, 6});
  CHECK(loop_sizes(plan_of({2, 3, 4}, {12, 4, 1}, {1, 2, 6})) == Shape{4, 3, 2});
  CHECK(loop_sizes(plan_of({}, {}, {})) == Shape{1, 1});
}

TEST_CASE("tiles cover each element once") {
  const LoopPlan plan = plan_of({3, 5, 7}, {35, 7, 1}, {1, 3, 15});
  const Tiling tiles(plan, 2, 3);
  std::vector<int> visits(105);
  for (std::int64_t index = 0; index < tiles.size(); ++index) {
    const Tile tile = tiles[index];
    for (std::int64_t i = 0; i < tile.rows * tile.columns; ++i) {
      ++visits.at(tile.offsets[1] + i / tile.columns * plan.rows().strides[1] +
                  i % tile.columns * plan.columns().strides[1]);
    }
  }
  CHECK(std::ranges::count(visits, 1) == 105);
}

}  // namespace
}  // namespace opyard::kernels
