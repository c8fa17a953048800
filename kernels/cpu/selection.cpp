#include "kernels/cpu/selection.h"

#include <algorithm>
#include <atomic>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/copy_run.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/runs.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cpu {
namespace {

// The operands of a plan. With the index first, the dimensions that it moves along keep their order.
constexpr std::size_t of_index = 0;
constexpr std::size_t of_values = 1;
constexpr std::size_t of_table = 2;

/// Where a plan starts. `values` has an element for each position of the selection.
struct Walk {
  const std::int64_t* index;
  void* values;
  void* table;
  std::int64_t step;
};

struct Read {
  template <class T>
  static void apply(const T& picked, T& value) {
    value = picked;
  }
  template <class T>
  static void apply_to_row(const T* picked, T* values, std::int64_t count) {
    copy_run(values, picked, count);
  }
};

template <ScatterMode Mode>
struct Merge {
  template <class T>
  static void apply(T& picked, const T& value) {
    if constexpr (Mode == ScatterMode::Replace) {
      picked = value;
    } else {
      picked = merged(Mode, load_element(&picked), load_element(&value));
    }
  }
  template <class T>
  static void apply_to_row(T* __restrict picked, const T* __restrict values, std::int64_t count) {
    if constexpr (Mode == ScatterMode::Replace) {
      copy_run(picked, values, count);
    } else {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) apply(picked[i], values[i]);
    }
  }
};

template <class T, class Action>
void walk_tile(const Walk& walk, const LoopPlan& plan, const Tile& tile) {
  // Copies, since a store of bytes could change whatever is behind a reference.
  const PerOperand across = plan.columns().strides;
  const PerOperand down = plan.rows().strides;
  const std::int64_t columns = tile.columns;
  const std::int64_t step = walk.step;
  const auto for_each_row = [&](const auto& visit) {
    const std::int64_t* index = walk.index + tile.offsets[of_index];
    T* values = static_cast<T*>(walk.values) + tile.offsets[of_values];
    T* table = static_cast<T*>(walk.table) + tile.offsets[of_table];
    for (std::int64_t left = tile.rows; left > 0; --left) {
      visit(index, values, table);
      if (left == 1) break;
      index += down[of_index];
      values += down[of_values];
      table += down[of_table];
    }
  };
  if (across[of_index] == 0 && across[of_values] == 1 && across[of_table] == 1) {
    for_each_row([=](const std::int64_t* index, T* values, T* table) {
      Action::apply_to_row(table + *index * step, values, columns);
    });
  } else if (across[of_index] == 0) {
    for_each_row([=](const std::int64_t* index, T* values, T* table) {
      T* const row = table + *index * step;
      for (std::int64_t i = 0; i < columns; ++i)
        Action::apply(row[i * across[of_table]], values[i * across[of_values]]);
    });
  } else if (across[of_index] == 1 && across[of_values] == 1 && across[of_table] == 0 && step == 1) {
    for_each_row([=](const std::int64_t* index, T* values, T* table) {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < columns; ++i) Action::apply(table[index[i]], values[i]);
    });
  } else {
    for_each_row([=](const std::int64_t* index, T* values, T* table) {
      for (std::int64_t i = 0; i < columns; ++i) {
        Action::apply(table[i * across[of_table] + index[i * across[of_index]] * step],
                      values[i * across[of_values]]);
      }
    });
  }
}

using TileLoop = void (*)(const Walk&, const LoopPlan&, const Tile&);

TileLoop merging_loop(ScalarType dtype, ScatterMode mode) {
  using enum ScatterMode;
  if (mode == Replace) return visit_opaque(dtype, []<class T>() { return &walk_tile<T, Merge<Replace>>; });
  return visit_dtype(dtype, [&]<class T>() -> TileLoop {
    if (mode == Product) return walk_tile<T, Merge<Product>>;
    if (mode == Max) return walk_tile<T, Merge<Max>>;
    if (mode == Min) return walk_tile<T, Merge<Min>>;
    return walk_tile<T, Merge<Sum>>;
  });
}

/// A tile holds whole rows or a part of one, so that tiles in turn visit the elements in order.
Tiling tiling_of(const LoopPlan& plan) {
  constexpr std::int64_t area = grain_size / 4;
  const std::int64_t columns = std::min(plan.columns().size, area);
  return Tiling(plan, area / columns, columns);
}

/// Calls `visit` with the first of the positions, in their own type.
template <class Visit>
auto visit_positions(const Tensor& positions, const Visit& visit) {
  return positions.dtype() == ScalarType::Int64
             ? visit(static_cast<const std::int64_t*>(positions.raw_data()))
             : visit(static_cast<const std::int32_t*>(positions.raw_data()));
}

/// Refuses a position that is out of bounds. Returns whether any is negative.
// NOLINTNEXTLINE(readability-function-cognitive-complexity): its inner loops are lambdas, to be inlined.
bool check_bounds(const Selection& selection, const Subscript& subscript, std::int64_t size) {
  const Tensor& positions = *subscript.positions;
  if (positions.numel() == 0) return false;
  // What an expanded tensor repeats is read once.
  const Dims sizes = unexpanded_sizes(positions);
  const Dims strides[] = {Dims(positions.strides())};
  std::int64_t count = 1;
  for (const std::int64_t length : sizes) count *= length;
  const LoopPlan plan(sizes, strides);
  const std::int64_t step = plan.columns().strides[0];
  const auto lowest = static_cast<std::uint64_t>(selection.wraps ? -size : 0);
  const auto highest = static_cast<std::uint64_t>(size - 1);
  // Negative for a position out of bounds. Unlike a comparison, it is vectorised on every x86 CPU.
  const auto margin = [=](std::int64_t i) { return static_cast<std::int64_t>((i - lowest) | (highest - i)); };
  std::atomic<bool> has_strays = false;
  std::atomic<bool> has_negatives = false;
  visit_positions(positions, [&](const auto* all) {
    parallel_for(0, count, grain_size, [&](std::int64_t first, std::int64_t end) {
      for_each_run(plan, first, end, [&](const PerOperand& offsets, std::int64_t length) {
        std::int64_t margins = 0;
        std::int64_t signs = 0;
        const auto scan = [&](auto stride) {
#pragma GCC unroll 4
          for (std::int64_t i = 0; i < length; ++i) {
            margins |= margin(all[offsets[0] + i * stride]);
            signs |= all[offsets[0] + i * stride];
          }
        };
        step == 1 ? scan(std::integral_constant<int, 1>()) : scan(step);
        // Relaxed: the end of the parallel loop orders these before their loads.
        if (margins < 0) has_strays.store(true, std::memory_order_relaxed);
        if (signs < 0) has_negatives.store(true, std::memory_order_relaxed);
      });
    });
    if (!has_strays) return;
    for_each_run(plan, 0, count, [&](const PerOperand& offsets, std::int64_t length) {
      for (std::int64_t i = 0; i < length; ++i) {
        const std::int64_t position = all[offsets[0] + i * step];
        if (margin(position) < 0) refuse_index(selection.name, position, subscript.dim, size);
      }
    });
  });
  return has_negatives;
}

/// Whether there is one tensor of int64, whose order in memory keeps those that meet in row-major order.
bool has_plain_positions(const Selection& selection) {
  if (selection.count != 1) return false;
  const Tensor& positions = *selection.list[0].positions;
  return positions.dtype() == ScalarType::Int64 &&
         (positions.is_contiguous() || std::ranges::count(selection.table_dims, Selection::no_dim) < 2);
}

/// A part of a selection.
struct Box {
  explicit Box(const Dims& all) : sizes(all), starts(all.size(), 0) {}

  std::int64_t offset(const Dims& strides) const {
    std::int64_t sum = 0;
    for (std::size_t dim = 0; dim < starts.size(); ++dim) sum += starts[dim] * strides[dim];
    return sum;
  }

  Dims sizes;
  Dims starts;
};

/// Runs a loop over parts of a selection, between a table and values. Positions that it cannot read as they
/// are become offsets in the table, a stack buffer at a time.
class Walker {
 public:
  Walker(const Selection& selection, bool is_direct, const Tensor& shape, const Strided& table,
         const Strided& values, TileLoop loop)
      : selection_(selection),
        is_direct_(is_direct),
        shape_(shape),
        table_(table),
        values_(values),
        table_strides_(selection.strides_of(table)),
        index_strides_(selection.strides_of_positions(*selection.list[0].positions)),
        loop_(loop) {
    for (const Subscript& subscript : selection.subscripts().subspan(1)) {
      const Dims strides = selection.strides_of_positions(*subscript.positions);
      for (std::size_t dim = 0; dim < strides.size(); ++dim) index_strides_[dim] |= strides[dim];
    }
  }

  /// With `is_shared`, threads visit the elements in any order.
  void walk(const Box& box, bool is_shared) const {
    if (is_direct_) {
      const Subscript& only = selection_.list[0];
      walk_tiles(box,
                 static_cast<const std::int64_t*>(only.positions->raw_data()) + box.offset(index_strides_),
                 index_strides_, stride_along(table_, only.dim), is_shared);
      return;
    }
    // A piece has all of the last dimensions, some steps of the one before, and one of each other that the
    // positions move along. So pieces in turn keep their row-major order.
    Dims extents = box.sizes;
    std::int64_t room = max_offsets;
    std::int64_t pieces = 1;
    std::int64_t area = 1;
    for (std::size_t dim = extents.size(); dim-- > 0;) {
      if (has_own_offsets(dim)) {
        extents[dim] = std::min(extents[dim], room);
        room = extents[dim] < box.sizes[dim] ? 1 : room / extents[dim];
        pieces *= (box.sizes[dim] - 1) / extents[dim] + 1;
      }
      area = std::min(area * std::min(extents[dim], max_area), max_area);
    }
    if (pieces == 1) {
      walk_piece(box, is_shared);
      return;
    }
    const auto visit = [&](std::int64_t index) { walk_piece(piece_of(box, extents, index), is_shared); };
    if (is_shared) {
      parallel_tasks(pieces, area, visit);
    } else {
      for (std::int64_t index = 0; index < pieces; ++index) visit(index);
    }
  }

  const Dims& table_strides() const { return table_strides_; }

 private:
  static constexpr std::int64_t max_offsets = 2048;
  static constexpr std::int64_t max_area = std::int64_t{1} << 30;

  /// Also where only the values move, since the loops follow the order of the offsets.
  bool has_own_offsets(std::size_t dim) const { return index_strides_[dim] != 0 || table_strides_[dim] == 0; }

  static Box piece_of(const Box& box, const Dims& extents, std::int64_t index) {
    Box piece = box;
    for (std::size_t dim = extents.size(); dim-- > 0;) {
      const std::int64_t start = take_digit(index, (box.sizes[dim] - 1) / extents[dim] + 1) * extents[dim];
      piece.starts[dim] += start;
      piece.sizes[dim] = std::min(extents[dim], box.sizes[dim] - start);
    }
    return piece;
  }

  // NOLINTNEXTLINE(readability-function-cognitive-complexity): its inner loops are lambdas, to be inlined.
  void walk_piece(const Box& piece, bool is_shared) const {
    Dims sizes = piece.sizes;
    Dims strides(sizes.size(), 0);
    std::int64_t count = 1;
    for (std::size_t dim = sizes.size(); dim-- > 0;) {
      if (has_own_offsets(dim)) {
        strides[dim] = std::exchange(count, count * sizes[dim]);
      } else {
        sizes[dim] = 1;
      }
    }
    std::int64_t offsets[max_offsets];
    // One subscript needs no sum, and leaves its stride to the loop.
    const bool is_alone = selection_.count == 1;
    if (!is_alone) std::fill_n(offsets, count, 0);
    for (const auto& [positions, dim] : selection_.subscripts()) {
      const Dims operands[] = {strides, selection_.strides_of_positions(*positions)};
      const LoopPlan plan(sizes, operands);
      const std::int64_t start = piece.offset(operands[1]);
      const std::int64_t size = extent_of(shape_, dim);
      const std::int64_t stride = stride_along(table_, dim);
      const std::int64_t step = plan.columns().strides[1];
      visit_positions(*positions, [&](const auto* all) {
        for_each_run(plan, 0, count, [=, &offsets](const PerOperand& at, std::int64_t length) {
          std::int64_t* const sums = offsets + at[0];
          const auto* const run = all + start + at[1];
          const auto wrapped = [size](std::int64_t position) { return position + (position >> 63 & size); };
          if (is_alone && step == 1) {
            for (std::int64_t i = 0; i < length; ++i) sums[i] = wrapped(run[i]);
          } else if (is_alone) {
            for (std::int64_t i = 0; i < length; ++i) sums[i] = wrapped(run[i * step]);
          } else {
            for (std::int64_t i = 0; i < length; ++i) sums[i] += wrapped(run[i * step]) * stride;
          }
        });
      });
    }
    walk_tiles(piece, offsets, strides, is_alone ? stride_along(table_, selection_.list[0].dim) : 1,
               is_shared);
  }

  void walk_tiles(const Box& box, const std::int64_t* index, const Dims& index_strides, std::int64_t step,
                  bool is_shared) const {
    const Dims strides[] = {index_strides, values_.strides, table_strides_};
    const LoopPlan plan(box.sizes, strides);
    const Tiling tiles = tiling_of(plan);
    const auto first_of = [&](void* data, const Dims& own) {
      return static_cast<std::byte*>(data) + box.offset(own) * element_size(table_.dtype);
    };
    const Walk start{index, first_of(values_.data, values_.strides), first_of(table_.data, table_strides_),
                     step};
    const auto visit = [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t tile = first; tile < end; ++tile) loop_(start, plan, tiles[tile]);
    };
    is_shared ? parallel_for(0, tiles.size(), grain_size / tiles.tile_area(), visit) : visit(0, tiles.size());
  }

  const Selection& selection_;
  bool is_direct_;
  const Tensor& shape_;
  const Strided& table_;
  const Strided& values_;
  Dims table_strides_;
  Dims index_strides_;  ///< With several subscripts, it says only where any of them moves.
  TileLoop loop_;
};

/// The dimension that spans the most of the table, among those whose positions pick different elements.
std::optional<std::size_t> dim_to_share(const Dims& sizes, const Dims& table_strides) {
  std::optional<std::size_t> best;
  std::int64_t widest = 63;  // Over fewer elements, threads would fight over cache lines.
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    const std::int64_t span = sizes[dim] * table_strides[dim];
    if (sizes[dim] > 1 && span > widest) {
      best = dim;
      widest = span;
    }
  }
  return best;
}

}  // namespace

CpuPicker::CpuPicker(const Selection& selection, const Tensor& table)
    : selection_(selection), shape_(table), is_direct_(has_plain_positions(selection)) {
  for (const Subscript& subscript : selection.subscripts()) {
    if (check_bounds(selection, subscript, extent_of(table, subscript.dim))) is_direct_ = false;
  }
}

void CpuPicker::take(const Strided& out, const Strided& table) const {
  const TileLoop loop = visit_opaque(out.dtype, []<class T>() { return &walk_tile<T, Read>; });
  Walker(selection_, is_direct_, shape_, table, out, loop).walk(Box(selection_.sizes), true);
}

void CpuPicker::put(const Strided& table, const Strided& values, ScatterMode mode) const {
  const Walker walker(selection_, is_direct_, shape_, table, values, merging_loop(table.dtype, mode));
  const Dims& sizes = selection_.sizes;
  const std::optional<std::size_t> dim = dim_to_share(sizes, walker.table_strides());
  if (!dim) {
    walker.walk(Box(sizes), false);
    return;
  }
  // Each thread has its own part of the table, so none waits and the order is that of one thread.
  std::int64_t cost = 1;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i != *dim) cost = std::min(cost * std::min(sizes[i], grain_size), grain_size);
  }
  parallel_for(0, sizes[*dim], grain_size / cost, [&](std::int64_t first, std::int64_t end) {
    Box part(sizes);
    part.starts[*dim] = first;
    part.sizes[*dim] = end - first;
    walker.walk(part, false);
  });
}

void CpuPicker::copy(IntList sizes, const Strided& target, const Strided& source) const {
  copy_strided(sizes, target, source);
}

void CpuPicker::divide(const Strided& sums, const Strided& counts, std::int64_t size) const {
  const auto* const terms = static_cast<const std::int64_t*>(counts.data);
  visit_dtype(sums.dtype, [&]<class T>() {
    T* const data = static_cast<T*>(sums.data);
    parallel_for_each(size, 1, [=](std::int64_t i) { data[i] = mean_of(data[i], terms[i]); });
  });
}

}  // namespace opyard::kernels::cpu
