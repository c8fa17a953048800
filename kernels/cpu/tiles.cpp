#include "kernels/cpu/tiles.h"

#include <algorithm>
#include <cstdlib>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {
namespace {

/// The width of a tile that an input crosses against its grain. Each cache line that such a tile touches is
/// used again for the next rows.
constexpr std::int64_t transposed_columns = 32;

bool is_transposed(const LoopPlan& plan, std::size_t operand) {
  const std::int64_t down = std::abs(plan.rows().strides[operand]);
  return down != 0 && down < std::abs(plan.columns().strides[operand]);
}

}  // namespace

LoopPlan loops_for(const Tensor& out, std::span<const Tensor* const> inputs) {
  Dims strides[max_operands];
  strides[0] = broadcast_strides(out, out.sizes().size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    strides[i + 1] = broadcast_strides(*inputs[i], out.sizes().size());
  }
  return LoopPlan(out.sizes(), std::span(strides, inputs.size() + 1));
}

Tiling buffered_tiles(const LoopPlan& plan) {
  std::int64_t columns = std::min(plan.columns().size, TileBuffer::capacity);
  for (std::size_t i = 1; i < max_operands; ++i) {
    if (is_transposed(plan, i)) {
      columns = std::min(columns, std::max(transposed_columns, TileBuffer::capacity / plan.rows().size));
    }
  }
  return Tiling(plan, TileBuffer::capacity / columns, columns);
}

void copy_strided(IntList sizes, const Strided& target, const Strided& source) {
  const Dims strides[] = {target.strides, source.strides};
  const LoopPlan plan(sizes, strides);
  // Long runs that need no buffer are copied fastest whole.
  const std::int64_t run = std::min(plan.columns().size, grain_size);
  const Tiling tiles = is_transposed(plan, 1) ? buffered_tiles(plan) : Tiling(plan, grain_size / run, run);
  parallel_for_each(tiles.size(), tiles.tile_area(), [&](std::int64_t index) {
    const Tile tile = tiles[index];
    const auto patch = [&](const Strided& first, std::size_t operand) -> Patch {
      const auto size = static_cast<std::int64_t>(element_size(first.dtype));
      return {static_cast<std::byte*>(first.data) + tile.offsets[operand] * size, first.dtype,
              plan.rows().strides[operand], plan.columns().strides[operand]};
    };
    Patch from = patch(source, 1);
    // Rows far apart compete for the same lines of the cache, so a tile is turned where they are close.
    TileBuffer buffer;
    if (is_transposed(plan, 1) && TileBuffer::holds(from.dtype))
      from = buffer.load(from, from.dtype, from.dtype, tile.rows, tile.columns);
    convert(patch(target, 0), from, tile.rows, tile.columns);
  });
}

void copy_converting(const Tensor& out, const Tensor& source) {
  if (out.numel() == 0) return;
  const std::size_t ndim = out.sizes().size();
  copy_strided(out.sizes(), {out.raw_data(), out.dtype(), broadcast_strides(out, ndim)},
               {source.raw_data(), source.dtype(), broadcast_strides(source, ndim)});
}

}  // namespace opyard::kernels::cpu
