#include "kernels/cpu/selection.h"

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/copy_run.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/shares.h"
#include "kernels/cpu/staging.h"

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
    for (std::int64_t i = 0; i < count; ++i) apply(picked[i], values[i]);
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

/// The dimension that spans the most of the table, among those whose positions pick different elements.
std::optional<std::size_t> dim_to_share(const Selection& selection) {
  std::optional<std::size_t> best;
  std::int64_t widest = 63;  // Over fewer elements, threads would fight over cache lines.
  for (std::size_t dim = 0; dim < selection.sizes.size(); ++dim) {
    const std::int64_t span = selection.sizes[dim] * selection.strides[dim];
    if (selection.sizes[dim] > 1 && span > widest) {
      best = dim;
      widest = span;
    }
  }
  return best;
}

}  // namespace

void take(const Tensor& out, const Tensor& table, const Selection& selection) {
  const Dims strides[] = {selection.index_strides, broadcast_strides(out, selection.sizes.size()),
                          selection.strides};
  const LoopPlan plan(selection.sizes, strides);
  const Tiling tiles = tiling_of(plan);
  const Walk walk{selection.index.data<std::int64_t>(), out.raw_data(), table.raw_data(), selection.step};
  const TileLoop loop = visit_opaque(out.dtype(), []<class T>() { return &walk_tile<T, Read>; });
  parallel_for_each(tiles.size(), tiles.tile_area(),
                    [&](std::int64_t tile) { loop(walk, plan, tiles[tile]); });
}

void put(const Tensor& table, const Selection& selection, const Tensor& values, const Dims& value_strides,
         ScatterMode mode) {
  const Dims strides[] = {selection.index_strides, value_strides, selection.strides};
  const TileLoop loop = merging_loop(table.dtype(), mode);
  const auto put_part = [&](const Dims& sizes, const PerOperand& offsets) {
    const LoopPlan plan(sizes, strides);
    const Tiling tiles = tiling_of(plan);
    const Walk walk{selection.index.data<std::int64_t>() + offsets[of_index],
                    element_at(values, offsets[of_values]), element_at(table, offsets[of_table]),
                    selection.step};
    for (std::int64_t tile = 0; tile < tiles.size(); ++tile) loop(walk, plan, tiles[tile]);
  };
  const std::optional<std::size_t> dim = dim_to_share(selection);
  if (!dim) {
    put_part(selection.sizes, {});
    return;
  }
  // Each thread has its own part of the table, so none waits and the order is that of one thread.
  std::int64_t cost = 1;
  for (std::size_t i = 0; i < selection.sizes.size(); ++i) {
    if (i != *dim) cost = std::min(cost * std::min(selection.sizes[i], grain_size), grain_size);
  }
  const Shares shares(selection.sizes[*dim], cost);
  shares.run([&](std::int64_t /*share*/, std::int64_t first, std::int64_t end) {
    Dims sizes = selection.sizes;
    sizes[*dim] = end - first;
    put_part(sizes, {first * strides[0][*dim], first * strides[1][*dim], first * strides[2][*dim]});
  });
}

}  // namespace opyard::kernels::cpu
