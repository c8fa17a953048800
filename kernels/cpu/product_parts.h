#pragma once

// How threads share a product whose right factor is already packed.

#include <algorithm>
#include <cstdint>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/gemm.h"

namespace opyard::kernels::cpu {

struct ProductPart {
  std::int64_t row;
  std::int64_t rows;
  std::int64_t column;
  std::int64_t columns;
};

/// Calls `task(part)` for a part of the result for each thread that it is worth. Columns are cut at multiples
/// of `unit`.
template <class Task>
void share_packed_product(std::int64_t rows, std::int64_t columns, std::int64_t depth, std::int64_t unit,
                          const Task& task) {
  const std::int64_t count =
      std::min<std::int64_t>(gemm_cost(rows, columns, depth) / grain_size, get_num_threads());
  // Fetching its weights costs a part as much as a few more rows, and fetching its input as a few more
  // columns.
  const auto cost = [](std::int64_t height, std::int64_t width) { return (height + 12) * (width + 8); };
  std::int64_t height = rows;
  std::int64_t width = columns;
  for (std::int64_t across = 1; across <= count; ++across) {
    const std::int64_t some_rows = (rows - 1) / (count / across) + 1;
    const std::int64_t some_columns = std::min(columns, ((columns - 1) / (across * unit) + 1) * unit);
    if (cost(some_rows, some_columns) >= cost(height, width)) continue;
    height = some_rows;
    width = some_columns;
  }
  const std::int64_t across = (columns - 1) / width + 1;
  parallel_for_each(((rows - 1) / height + 1) * across, grain_size, [&](std::int64_t index) {
    const std::int64_t row = index / across * height;
    const std::int64_t column = index % across * width;
    task(ProductPart{row, std::min(height, rows - row), column, std::min(width, columns - column)});
  });
}

/// The size of the fewest about equal blocks of at most `most` rows. It is a multiple of a tile's six rows.
constexpr std::int64_t even_row_block(std::int64_t rows, std::int64_t most) {
  return ((rows - 1) / ((rows - 1) / most + 1) / 6 + 1) * 6;
}

}  // namespace opyard::kernels::cpu
