#include "kernels/cpu/map.h"

#include <algorithm>

#include "kernels/common/loop_plan.h"
#include "kernels/common/strides.h"
#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::size_t max_inputs = max_operands - 1;

/// The width of a tile that an input crosses against its grain. Each cache line that such a tile touches is
/// used again for the next rows.
constexpr std::int64_t transposed_columns = 32;

/// The result is operand 0, so the columns are adjacent in it.
LoopPlan plan_for(const Tensor& out, std::span<const Tensor* const> inputs) {
  Dims strides[max_operands];
  strides[0] = broadcast_strides(out, out.sizes().size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    strides[i + 1] = broadcast_strides(*inputs[i], out.sizes().size());
  }
  return LoopPlan(out.sizes(), std::span(strides, inputs.size() + 1));
}

Tiling tiling_for(const LoopPlan& plan) {
  std::int64_t columns = std::min(plan.columns().size, TileBuffer::capacity);
  for (std::size_t i = 1; i < max_operands; ++i) {
    const std::int64_t down = plan.rows().strides[i];
    if (down != 0 && down < plan.columns().strides[i]) {
      columns = std::min(columns, std::max(transposed_columns, TileBuffer::capacity / plan.rows().size));
    }
  }
  return Tiling(plan, TileBuffer::capacity / columns, columns);
}

void map_tile(RowLoop loop, const Tensor& out, std::span<const Tensor* const> inputs, const void* constant,
              const LoopPlan& plan, const Tile& tile) {
  const ScalarType dtype = computed_dtype(out.dtype());
  const Patch result = patch_of(out, 0, plan, tile);
  // Short rows cost less when gathered into one long row than with a call for each.
  const bool gather = tile.columns < min_vector_row && result.row_stride == tile.columns;

  TileBuffer buffers[max_operands];
  const Patch target = result.dtype == dtype ? result : buffers[0].patch(dtype, tile.columns);
  bool is_one_row = target.row_stride == tile.columns;
  Patch sources[max_inputs];
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Patch& source = sources[i];
    source = patch_of(*inputs[i], i + 1, plan, tile);
    if (source.dtype != dtype || source.column_stride != 1 || (gather && source.row_stride != tile.columns)) {
      source = buffers[i + 1].load(source, out.dtype(), dtype, tile.rows, tile.columns);
    }
    is_one_row = is_one_row && source.row_stride == tile.columns;
  }

  const auto row_of = [item_size = element_size(dtype)](const Patch& patch, std::int64_t row) {
    return static_cast<std::byte*>(patch.data) + row * patch.row_stride * item_size;
  };
  for (std::int64_t row = 0; row < (is_one_row ? 1 : tile.rows); ++row) {
    const void* rows[max_inputs] = {};
    for (std::size_t i = 0; i < inputs.size(); ++i) rows[i] = row_of(sources[i], row);
    loop(row_of(target, row), rows, constant, is_one_row ? tile.rows * tile.columns : tile.columns);
  }
  if (target.data != result.data) convert(result, target, tile.rows, tile.columns);
}

}  // namespace

void map_planned(RowLoop loop, const Tensor& out, std::span<const Tensor* const> inputs,
                 const void* constant) {
  if (out.numel() == 0) return;
  const LoopPlan plan = plan_for(out, inputs);
  const Tiling tiles = tiling_for(plan);
  parallel_for(tiles.size(), tiles.tile_area(),
               [&](std::int64_t index) { map_tile(loop, out, inputs, constant, plan, tiles[index]); });
}

void copy_converting(const Tensor& out, const Tensor& source) {
  if (out.numel() == 0) return;
  const Tensor* const inputs[] = {&source};
  const LoopPlan plan = plan_for(out, inputs);
  const Tiling tiles = tiling_for(plan);
  parallel_for(tiles.size(), tiles.tile_area(), [&](std::int64_t index) {
    const Tile tile = tiles[index];
    convert(patch_of(out, 0, plan, tile), patch_of(source, 1, plan, tile), tile.rows, tile.columns);
  });
}

}  // namespace opyard::kernels::cpu
