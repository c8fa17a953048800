#include "kernels/cpu/elementwise.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels::cpu {
namespace {

/// An operand that is the same for every element, as a whole vector of it.
class Constant {
 public:
  /// Holds `value`, converted first to `via` and then to `dtype`.
  Row hold(Scalar value, ScalarType via, ScalarType dtype) {
    if (via != dtype) value = rounded_to(via, value);
    visit_dtype<dtypes::standard | dtypes::complex>(dtype, [&]<class T>() {
      std::fill_n(reinterpret_cast<T*>(bytes_), max_vector_bytes / sizeof(T), scalar_cast<T>(value));
    });
    return {.data = bytes_, .index_mask = 0};
  }

 private:
  alignas(max_vector_bytes) std::byte bytes_[max_vector_bytes];
};

/// A loop with what it writes and reads. The tensors are operands 1 and up of a LoopPlan.
struct Map {
  RowLoop loop;
  const Tensor& out;
  ScalarType promoted;
  ScalarType answers;                 ///< The dtype that the loop writes.
  std::array<Row, max_arity> rows{};  ///< Only those of constants hold for every tile.
  const Tensor* tensors[max_operands - 1] = {};
  std::size_t row_of_tensor[max_operands - 1] = {};
  std::size_t tensor_count = 0;
};

/// Whether so many columns are worth a call of the loop for each row.
bool is_long(std::int64_t columns, ScalarType dtype) {
  return columns * element_size(dtype) >= 4 * max_vector_bytes;
}

void map_tile(const Map& map, const LoopPlan& plan, const Tile& tile) {
  const ScalarType dtype = computed_dtype(map.promoted);
  const ScalarType target_dtype = map.answers;
  const Patch result = patch_of(map.out, 0, plan, tile);
  const std::int64_t lanes = max_vector_bytes / element_size(dtype);
  // Short rows cost less when gathered into one long row than with a call for each.
  const bool gather = tile.columns < lanes;

  TileBuffer buffers[max_operands];
  const bool is_direct = result.dtype == target_dtype && result.column_stride == 1 &&
                         (!gather || result.row_stride == tile.columns);
  const Patch target = is_direct ? result : buffers[0].patch(target_dtype, tile.columns);
  bool is_one_row = target.row_stride == tile.columns;
  Patch sources[max_operands - 1];
  std::array<Row, max_arity> rows = map.rows;
  for (std::size_t i = 0; i < map.tensor_count; ++i) {
    Patch& source = sources[i];
    source = patch_of(*map.tensors[i], i + 1, plan, tile);
    if (i > 0 && map.tensors[i]->is_same(*map.tensors[i - 1])) {
      source = sources[i - 1];
      rows[map.row_of_tensor[i]].index_mask = rows[map.row_of_tensor[i - 1]].index_mask;
    } else if (source.column_stride == 0 && is_long(tile.columns, dtype)) {
      source = buffers[i + 1].load(source, map.promoted, dtype, tile.rows, lanes);
      rows[map.row_of_tensor[i]].index_mask = 0;
    } else if (source.dtype != dtype || source.column_stride != 1 ||
               (gather && source.row_stride != tile.columns)) {
      source = buffers[i + 1].load(source, map.promoted, dtype, tile.rows, tile.columns);
    }
    is_one_row = is_one_row && source.row_stride == tile.columns;
  }

  // A step of 0 keeps a constant where it is.
  std::array<std::int64_t, max_arity> steps{};
  for (std::size_t i = 0; i < map.tensor_count; ++i) {
    rows[map.row_of_tensor[i]].data = sources[i].data;
    steps[map.row_of_tensor[i]] = sources[i].row_stride * element_size(dtype);
  }
  const std::int64_t target_step = target.row_stride * element_size(target_dtype);
  const std::int64_t row_count = is_one_row ? 1 : tile.rows;
  const std::int64_t length = is_one_row ? tile.rows * tile.columns : tile.columns;
  for (std::int64_t row = 0; row < row_count; ++row) {
    map.loop(static_cast<std::byte*>(target.data) + row * target_step, rows.data(), length);
#pragma GCC unroll 5
    for (std::size_t i = 0; i < max_arity; ++i)
      rows[i].data = static_cast<const std::byte*>(rows[i].data) + steps[i];
  }
  if (!is_direct) convert(result, target, tile.rows, tile.columns);
}

/// Whether the tiles of a plan fill no buffer, but for a vector from each row of a broadcast column.
bool is_read_in_place(const Map& map, const LoopPlan& plan) {
  for (std::size_t i = 0; i < map.tensor_count; ++i) {
    if (map.tensors[i]->dtype() != map.promoted || plan.columns().strides[i + 1] > 1) return false;
  }
  return map.promoted == computed_dtype(map.promoted) && map.out.dtype() == map.answers &&
         plan.columns().strides[0] == 1 && is_long(plan.columns().size, map.promoted);
}

/// A buffer holds half as many elements of complex128 as of any other dtype.
Tiling tiles_to_buffer(const LoopPlan& plan, ScalarType dtype) {
  if (TileBuffer::holds(dtype)) return buffered_tiles(plan);
  const std::int64_t columns = std::min(plan.columns().size, TileBuffer::capacity / 2);
  return Tiling(plan, TileBuffer::capacity / 2 / columns, columns);
}

[[gnu::noinline]] void map_tiles(const Map& map) {
  const LoopPlan plan = loops_for(map.out, std::span(map.tensors, map.tensor_count));
  // Setting up a tile costs as much as 400 additions, so those that can be larger are.
  const std::int64_t columns = std::min(plan.columns().size, grain_size / 4);
  const std::int64_t rows =
      std::min<std::int64_t>(grain_size / 4 / columns, TileBuffer::capacity / max_vector_bytes);
  const Tiling tiles =
      is_read_in_place(map, plan) ? Tiling(plan, rows, columns) : tiles_to_buffer(plan, map.promoted);
  parallel_for_each(tiles.size(), tiles.tile_area(),
                    [&](std::int64_t index) { map_tile(map, plan, tiles[index]); });
}

/// For a result whose inputs are all constants or rows of it.
void map_rows(const Map& map) {
  const std::int64_t numel = map.out.numel();
  parallel_for_each((numel - 1) / grain_size + 1, grain_size, [&](std::int64_t index) {
    const std::int64_t first = index * grain_size;
    std::array<Row, max_arity> rows = map.rows;
    for (std::size_t i = 0; i < map.tensor_count; ++i) {
      rows[map.row_of_tensor[i]].data = element_at(*map.tensors[i], first);
    }
    map.loop(element_at(map.out, first), rows.data(), std::min(grain_size, numel - first));
  });
}

/// Integers cannot be divided by 0, and a refused call must not have written.
void check_divisor(const Operand& divisor, ScalarType dtype) {
  if (divisor.tensor == nullptr) {
    const auto is_zero = [&]<class T>() { return scalar_cast<T>(divisor.scalar) == 0; };
    if (visit_dtype<dtypes::integral>(dtype, is_zero)) refuse_zero_divisor(divisor.name, dtype);
    return;
  }
  const LoopPlan plan = loops_for(*divisor.tensor, {});
  const Tiling tiles = buffered_tiles(plan);
  parallel_for_each(tiles.size(), tiles.tile_area(), [&](std::int64_t index) {
    const Tile tile = tiles[index];
    TileBuffer buffer;
    const Patch nonzero = buffer.load(patch_of(*divisor.tensor, 0, plan, tile), dtype, ScalarType::Bool,
                                      tile.rows, tile.columns);
    if (std::memchr(nonzero.data, 0, tile.rows * tile.columns) != nullptr)
      refuse_zero_divisor(divisor.name, dtype);
  });
}

}  // namespace

void map_slow_path(RowLoop loop, const ElementwisePlan& plan, const Tensor& out) {
  if (out.numel() == 0) return;
  if (plan.traits.has(traits::divides) && !is_floating_point(plan.promoted))
    check_divisor(plan.operands[1], plan.promoted);
  const ScalarType dtype = computed_dtype(plan.promoted);
  Map map{loop, out, plan.promoted, answer_dtype(plan.traits, dtype)};
  bool is_one_row = out.is_contiguous() && out.dtype() == map.answers && plan.promoted == dtype;
  Constant constants[max_arity];
  for (std::size_t i = 0; i < plan.count; ++i) {
    const Tensor* const tensor = plan.operands[i].tensor;
    if (tensor == nullptr || tensor->numel() == 1) {
      const Scalar value = tensor == nullptr ? plan.operands[i].scalar : only_element(*tensor);
      const bool is_exact = i > 0 && plan.traits.has(traits::exact_scalars);
      map.rows[i] = constants[i].hold(value, is_exact ? dtype : plan.promoted, dtype);
    } else {
      is_one_row =
          is_one_row && tensor->dtype() == dtype && tensor->numel() == out.numel() && tensor->is_contiguous();
      map.tensors[map.tensor_count] = tensor;
      map.row_of_tensor[map.tensor_count++] = i;
    }
  }
  if (is_one_row) {
    map_rows(map);
  } else {
    map_tiles(map);
  }
}

}  // namespace opyard::kernels::cpu
