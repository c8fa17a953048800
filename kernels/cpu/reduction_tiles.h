#pragma once

// How the driver of reductions cuts its work into tiles, and brings each to the loops in a shape that fills
// their vectors.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/cpu/reduction_loops.h"

namespace opyard::kernels::cpu {

/// Reduces the tiles of one call. It borrows everything.
class TileReducer {
 public:
  static constexpr std::int64_t max_group = 1024;  ///< The most results that are computed together.

  /// The largest group of results, and the largest tile of the terms of each.
  struct Cut {
    std::int64_t group_rows;
    std::int64_t group_columns;
    std::int64_t term_rows;
    std::int64_t term_columns;
  };

  /// The elements at `data` are converted to `term_dtype`, and then to the source of the loops.
  TileReducer(const ReductionLoops& loops, const LoopPlan& kept, const LoopPlan& reduced, void* data,
              ScalarType dtype, ScalarType term_dtype);

  const Cut& cut() const { return cut_; }

  /// Sets the totals of a group from one tile of its terms. The index of an extreme counts through the tile
  /// by the loops of `outer_and_inner`.
  void reduce(Totals totals, const Tile& group, const Tile& tile) const;

  /// The two loops of a tile. If terms are counted, they are in row-major order.
  std::pair<LoopPlan::Loop, LoopPlan::Loop> outer_and_inner(const Tile& tile) const;

 private:
  /// What the loops are given at a time.
  enum class Walk : std::uint8_t {
    Rows,           ///< A row of terms for each result.
    Columns,        ///< A column of terms for each result, since results lie closer together than terms.
    Gathered,       ///< Several rows of one result's terms, copied together, since those would be tiny.
    ShortRows,      ///< Rows that are transposed to columns.
    NarrowColumns,  ///< A few columns that are transposed to rows.
    Interleaved,    ///< The dense rectangle of a few columns as one row, for each row of the group.
    SmallMatrices,  ///< Such rectangles, transposed so that all their columns lie side by side.
  };

  Walk choose_narrow_walk(bool is_dense) const;
  Totals totals_from(Totals totals, std::int64_t index) const;
  Patch read(TileBuffer& buffer, std::int64_t offset, std::int64_t rows, std::int64_t row_step,
             std::int64_t columns, std::int64_t column_step) const;
  void reduce_side_by_side(Totals totals, std::int64_t offset, std::int64_t count, std::int64_t step,
                           std::int64_t terms, std::int64_t width, std::int64_t column_step) const;

  const ReductionLoops& loops_;
  const LoopPlan& kept_;
  const LoopPlan& reduced_;
  std::byte* data_;
  ScalarType dtype_;
  ScalarType term_dtype_;
  bool converts_twice_;
  std::int64_t room_;  ///< The elements that a TileBuffer takes.
  bool is_buffered_;   ///< Whether elements are copied, for their dtype or for their gaps.
  Walk walk_;
  Cut cut_;
};

}  // namespace opyard::kernels::cpu
