#include "kernels/cpu/map.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/patch.h"
#include "kernels/plans/loop_plan.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cpu {
namespace {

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

bool is_transposed(const LoopPlan& plan, std::size_t operand) {
  const std::int64_t down = plan.rows().strides[operand];
  return down != 0 && down < plan.columns().strides[operand];
}

Tiling tiling_for(const LoopPlan& plan) {
  std::int64_t columns = std::min(plan.columns().size, TileBuffer::capacity);
  for (std::size_t i = 1; i < max_operands; ++i) {
    if (is_transposed(plan, i)) {
      columns = std::min(columns, std::max(transposed_columns, TileBuffer::capacity / plan.rows().size));
    }
  }
  return Tiling(plan, TileBuffer::capacity / columns, columns);
}

/// An operand that is the same for every element, as a whole vector of it.
class Constant {
 public:
  /// Holds `value`, converted first to `via` and then to `dtype`.
  Row hold(Scalar value, ScalarType via, ScalarType dtype) {
    if (via != dtype) value = rounded_to(via, value);
    visit_dtype(dtype, [&]<class T>() {
      std::fill_n(reinterpret_cast<T*>(bytes_), max_vector_bytes / sizeof(T), scalar_cast<T>(value));
    });
    return {.data = bytes_, .index_mask = 0};
  }

 private:
  alignas(max_vector_bytes) std::byte bytes_[max_vector_bytes];
};

/// What a loop reads. The tensors are operands 1 and up of the plan.
struct Inputs {
  std::array<Row, max_arity> rows{};  ///< Only those of constants hold for every tile.
  const Tensor* tensors[max_operands - 1];
  std::size_t row_of_tensor[max_operands - 1];
  std::size_t tensor_count = 0;
};

/// Whether so many columns are worth a call of the loop for each row.
bool is_long(std::int64_t columns, ScalarType dtype) {
  return columns * element_size(dtype) >= 4 * max_vector_bytes;
}

void map_tile(RowLoop loop, const Result& out, const Inputs& inputs, const LoopPlan& plan, const Tile& tile) {
  const ScalarType dtype = computed_dtype(out.promoted);
  const ScalarType target_dtype = computed_dtype(out.tensor.dtype());
  const Patch result = patch_of(out.tensor, 0, plan, tile);
  const std::int64_t lanes = max_vector_bytes / element_size(dtype);
  // Short rows cost less when gathered into one long row than with a call for each.
  const bool gather = tile.columns < lanes && result.row_stride == tile.columns;

  TileBuffer buffers[max_operands];
  const Patch target = result.dtype == target_dtype ? result : buffers[0].patch(target_dtype, tile.columns);
  bool is_one_row = target.row_stride == tile.columns;
  Patch sources[max_operands - 1];
  std::array<Row, max_arity> rows = inputs.rows;
  for (std::size_t i = 0; i < inputs.tensor_count; ++i) {
    Patch& source = sources[i];
    source = patch_of(*inputs.tensors[i], i + 1, plan, tile);
    if (source.column_stride == 0 && is_long(tile.columns, dtype)) {
      source = buffers[i + 1].load(source, out.promoted, dtype, tile.rows, lanes);
      rows[inputs.row_of_tensor[i]].index_mask = 0;
    } else if (source.dtype != dtype || source.column_stride != 1 ||
               (gather && source.row_stride != tile.columns)) {
      source = buffers[i + 1].load(source, out.promoted, dtype, tile.rows, tile.columns);
    }
    is_one_row = is_one_row && source.row_stride == tile.columns;
  }

  // A step of 0 keeps a constant where it is.
  std::array<std::int64_t, max_arity> steps{};
  for (std::size_t i = 0; i < inputs.tensor_count; ++i) {
    rows[inputs.row_of_tensor[i]].data = sources[i].data;
    steps[inputs.row_of_tensor[i]] = sources[i].row_stride * element_size(dtype);
  }
  const std::int64_t target_step = target.row_stride * element_size(target_dtype);
  const std::int64_t row_count = is_one_row ? 1 : tile.rows;
  const std::int64_t length = is_one_row ? tile.rows * tile.columns : tile.columns;
  for (std::int64_t row = 0; row < row_count; ++row) {
    loop(static_cast<std::byte*>(target.data) + row * target_step, rows.data(), length);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < max_arity; ++i)
      rows[i].data = static_cast<const std::byte*>(rows[i].data) + steps[i];
  }
  if (target.data != result.data) convert(result, target, tile.rows, tile.columns);
}

/// Whether the tiles of a plan fill no buffer, but for a vector from each row of a broadcast column.
bool is_read_in_place(const Result& out, const Inputs& inputs, const LoopPlan& plan) {
  for (std::size_t i = 0; i < inputs.tensor_count; ++i) {
    if (inputs.tensors[i]->dtype() != out.promoted || plan.columns().strides[i + 1] > 1) return false;
  }
  return out.promoted == computed_dtype(out.promoted) && is_long(plan.columns().size, out.promoted);
}

[[gnu::noinline]] void map_tiles(RowLoop loop, const Result& out, const Inputs& inputs) {
  const LoopPlan plan = plan_for(out.tensor, std::span(inputs.tensors, inputs.tensor_count));
  // Setting up a tile costs as much as 400 additions, so those that can be larger are.
  const std::int64_t columns = std::min(plan.columns().size, grain_size / 4);
  const std::int64_t rows =
      std::min<std::int64_t>(grain_size / 4 / columns, TileBuffer::capacity / max_vector_bytes);
  const Tiling tiles = is_read_in_place(out, inputs, plan) ? Tiling(plan, rows, columns) : tiling_for(plan);
  parallel_for(tiles.size(), tiles.tile_area(),
               [&](std::int64_t index) { map_tile(loop, out, inputs, plan, tiles[index]); });
}

/// For a result whose inputs are all constants or rows of it.
void map_rows(RowLoop loop, const Result& out, const Inputs& inputs) {
  const std::int64_t numel = out.tensor.numel();
  parallel_for((numel - 1) / grain_size + 1, grain_size, [&](std::int64_t index) {
    const std::int64_t first = index * grain_size;
    std::array<Row, max_arity> rows = inputs.rows;
    for (std::size_t i = 0; i < inputs.tensor_count; ++i) {
      rows[inputs.row_of_tensor[i]].data = element_at(*inputs.tensors[i], first);
    }
    loop(element_at(out.tensor, first), rows.data(), std::min(grain_size, numel - first));
  });
}

}  // namespace

void map_any(RowLoop loop, const Result& out, std::span<const Operand> operands, bool exact_scalars) {
  const std::int64_t numel = out.tensor.numel();
  if (numel == 0) return;
  const ScalarType dtype = computed_dtype(out.promoted);
  bool is_one_row = is_row(out);
  Constant constants[max_arity];
  Inputs inputs;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Tensor* const tensor = operands[i].tensor;
    if (tensor == nullptr || tensor->numel() == 1) {
      const Scalar value = tensor == nullptr ? operands[i].scalar : only_element(*tensor);
      inputs.rows[i] = constants[i].hold(value, exact_scalars && i > 0 ? dtype : out.promoted, dtype);
    } else {
      is_one_row = is_one_row && is_row_of(*tensor, out);
      inputs.rows[i] = {tensor->raw_data()};
      inputs.tensors[inputs.tensor_count] = tensor;
      inputs.row_of_tensor[inputs.tensor_count++] = i;
    }
  }
  if (is_one_row) {
    map_rows(loop, out, inputs);
  } else {
    map_tiles(loop, out, inputs);
  }
}

void copy_converting(const Tensor& out, const Tensor& source) {
  if (out.numel() == 0) return;
  const Tensor* const inputs[] = {&source};
  const LoopPlan plan = plan_for(out, inputs);
  // Long runs that need no buffer are copied fastest whole.
  const std::int64_t run = std::min(plan.columns().size, grain_size);
  const Tiling tiles = is_transposed(plan, 1) ? tiling_for(plan) : Tiling(plan, grain_size / run, run);
  parallel_for(tiles.size(), tiles.tile_area(), [&](std::int64_t index) {
    const Tile tile = tiles[index];
    Patch from = patch_of(source, 1, plan, tile);
    // Rows far apart compete for the same lines of the cache, so a tile is turned where they are close.
    TileBuffer buffer;
    if (is_transposed(plan, 1)) from = buffer.load(from, from.dtype, from.dtype, tile.rows, tile.columns);
    convert(patch_of(out, 0, plan, tile), from, tile.rows, tile.columns);
  });
}

}  // namespace opyard::kernels::cpu
