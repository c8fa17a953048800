#include "kernels/cpu/reduction_tiles.h"

#include <algorithm>
#include <bit>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/transposition.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::int64_t max_fold_depth = 256;  ///< The most rows with gaps whose columns a loop may reduce.
constexpr std::int64_t min_transposed = 16;   ///< The shortest side that is worth a transposition.

}  // namespace

TileReducer::TileReducer(const ReductionLoops& loops, const LoopPlan& kept, const LoopPlan& reduced,
                         void* data, ScalarType dtype, ScalarType term_dtype)
    : loops_(loops),
      kept_(kept),
      reduced_(reduced),
      data_(static_cast<std::byte*>(data)),
      dtype_(dtype),
      term_dtype_(term_dtype),
      converts_twice_(term_dtype != dtype && term_dtype != loops.source),
      room_(converts_twice_ ? TileBuffer::capacity
                            : static_cast<std::int64_t>(sizeof(TileBuffer) / element_size(loops.source))) {
  const auto [results, result_steps] = kept.columns();
  const auto [terms, term_steps] = reduced.columns();
  const bool by_columns = has_closer_results(kept, reduced);
  is_buffered_ =
      dtype != term_dtype || dtype != loops.source || (by_columns ? result_steps : term_steps)[0] != 1;
  if (!by_columns) {
    walk_ = terms < loops.min_row && results >= min_transposed ? Walk::ShortRows : Walk::Rows;
  } else {
    walk_ = results < std::max(loops.lanes, min_transposed)
                ? choose_narrow_walk(term_steps[0] == results * result_steps[0])
                : Walk::Columns;
  }

  // The walks that put short lines side by side cut their tiles up themselves.
  const bool fits_buffer = (is_buffered_ && walk_ != Walk::ShortRows) || walk_ == Walk::NarrowColumns;
  const std::int64_t area = fits_buffer ? room_ : grain_size;
  std::int64_t width = std::min({results, max_group, area / 8});
  std::int64_t depth = std::min(terms, area);
  if (by_columns) {
    depth = std::min(depth, area / width);
    if (term_steps[0] != width && !fits_buffer) depth = std::min(depth, max_fold_depth);
  } else {
    width = std::min({results, max_group, area / depth});
  }
  if (width * depth < (width == 1 ? 128 : 32) && reduced.rows().size > width &&
      walk_ != Walk::SmallMatrices) {
    walk_ = Walk::Gathered;
    cut_ = {1, width, TileBuffer::capacity / depth, depth};
    return;
  }
  const std::int64_t most = walk_ == Walk::Interleaved ? area : grain_size;
  cut_ = {std::min(max_group, most / depth) / width, width, 1, depth};
}

TileReducer::Walk TileReducer::choose_narrow_walk(bool is_dense) const {
  const std::int64_t results = kept_.columns().size;
  const std::int64_t terms = reduced_.columns().size;
  const bool folds = loops_.interleaved != nullptr;
  const bool fills = results >= loops_.lanes;
  if (is_dense) {
    if (folds && !fills && std::has_single_bit<std::uint64_t>(results) && terms * results >= 2 * loops_.lanes)
      return Walk::Interleaved;
    if (kept_.rows().size >= min_transposed && terms * results <= TileBuffer::capacity / min_transposed)
      return Walk::SmallMatrices;
    if (folds && terms >= 128) return Walk::Columns;
  }
  return terms >= min_transposed && !fills ? Walk::NarrowColumns : Walk::Columns;
}

Totals TileReducer::totals_from(Totals totals, std::int64_t index) const {
  return {static_cast<std::byte*>(totals.values) + index * element_size(loops_.dtype),
          static_cast<std::int64_t*>(totals.extras) + index};
}

Patch TileReducer::read(TileBuffer& buffer, std::int64_t offset, std::int64_t rows, std::int64_t row_step,
                        std::int64_t columns, std::int64_t column_step) const {
  const Patch patch{data_ + offset * static_cast<std::int64_t>(element_size(dtype_)), dtype_, row_step,
                    column_step};
  if (!is_buffered_ && walk_ != Walk::Gathered) return patch;
  if (converts_twice_) return buffer.load(patch, term_dtype_, loops_.source, rows, columns);
  const Patch loaded = buffer.patch(loops_.source, columns);
  convert(loaded, patch, rows, columns);
  return loaded;
}

std::pair<LoopPlan::Loop, LoopPlan::Loop> TileReducer::outer_and_inner(const Tile& tile) const {
  const LoopPlan::Loop rows{tile.rows, reduced_.rows().strides};
  const LoopPlan::Loop columns{tile.columns, reduced_.columns().strides};
  if (rows.strides[1] < columns.strides[1]) return {columns, rows};
  return {rows, columns};
}

// Reduces the columns of `count` matrices of `terms` by `width`, which lie `step` apart.
[[gnu::noinline]] void TileReducer::reduce_side_by_side(Totals totals, std::int64_t offset,
                                                        std::int64_t count, std::int64_t step,
                                                        std::int64_t terms, std::int64_t width,
                                                        std::int64_t column_step) const {
  const std::size_t bytes = element_size(loops_.source);
  const std::int64_t area = terms * width;
  const std::int64_t most = room_ / area / min_transposed * min_transposed;
  TileBuffer buffer;
  TileBuffer transposed;
  for (std::int64_t first = 0; first < count; first += most) {
    const std::int64_t size = std::min(most, count - first);
    const Patch rows = read(buffer, offset + first * step, size, step, area, column_step);
    const Patch columns = transposed.patch(loops_.source, width * size);
    transpose(columns.data, size, rows.data, rows.row_stride, size, area, bytes);
    const Totals own = totals_from(totals, first * width);
    if (width == 1) {
      loops_.each_column(own, columns, terms, size);
      continue;
    }
    auto* const spare = static_cast<std::int64_t*>(buffer.patch(ScalarType::Int64, 0).data);
    static_assert(2 * max_group <= TileBuffer::capacity);
    loops_.each_column({spare, spare + max_group}, columns, terms, width * size);
    transpose(own.values, width, spare, size, width, size, element_size(loops_.dtype));
    if (loops_.interleaved == nullptr)
      transpose(own.extras, width, spare + max_group, size, width, size, sizeof(std::int64_t));
  }
}

// Not inlined, so that the driver's recursion does not hold a buffer at each level.
[[gnu::noinline]] void TileReducer::reduce(Totals totals, const Tile& group, const Tile& tile) const {
  const std::int64_t result_step = kept_.columns().strides[0];
  const std::int64_t row_step = kept_.rows().strides[0];
  const std::int64_t term_step = reduced_.columns().strides[0];
  const std::int64_t results = group.columns;
  const std::int64_t terms = tile.rows * tile.columns;
  std::int64_t start = group.offsets[0] + tile.offsets[0];
  if (walk_ == Walk::SmallMatrices) {
    reduce_side_by_side(totals, start, group.rows, row_step, terms, results, result_step);
    return;
  }
  TileBuffer buffer;
  if (walk_ == Walk::Interleaved) {
    const Patch rows = read(buffer, start, group.rows, row_step, terms * results, result_step);
    loops_.interleaved(totals, rows, group.rows, terms * results, results);
    return;
  }
  for (std::int64_t row = 0; row < group.rows; ++row, start += row_step) {
    const Totals own = totals_from(totals, row * results);
    if (walk_ == Walk::Rows) {
      loops_.each_row(own, read(buffer, start, results, result_step, terms, term_step), results, terms);
    } else if (walk_ == Walk::Columns) {
      loops_.each_column(own, read(buffer, start, terms, term_step, results, result_step), terms, results);
    } else if (walk_ == Walk::ShortRows) {
      reduce_side_by_side(own, start, results, result_step, terms, 1, term_step);
    } else if (walk_ == Walk::NarrowColumns) {
      TileBuffer transposed;
      const Patch columns = read(buffer, start, terms, term_step, results, result_step);
      const Patch rows = transposed.patch(loops_.source, terms);
      transpose(rows.data, terms, columns.data, columns.row_stride, terms, results, element_size(rows.dtype));
      loops_.each_row(own, rows, results, terms);
    } else {
      // Gathered in row-major order, the first extreme of the buffer is the first of the tile.
      const auto [outer, inner] = outer_and_inner(tile);
      for (std::int64_t i = 0; i < results; ++i) {
        const Patch gathered =
            read(buffer, start + i * result_step, outer.size, outer.strides[0], inner.size, inner.strides[0]);
        loops_.each_row(totals_from(own, i), gathered, 1, terms);
      }
    }
  }
}

}  // namespace opyard::kernels::cpu
