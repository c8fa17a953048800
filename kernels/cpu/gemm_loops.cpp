#include "kernels/cpu/gemm_loops.h"

#include <algorithm>
#include <utility>

// Sums are kept in arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/gemm_loops.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = Matrix<float>;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr std::int64_t lanes = hn::MaxLanes(Tag());

// Twelve sums and their operands fill the sixteen registers of AVX2.
constexpr std::int64_t tile_rows = 6;
constexpr std::int64_t tile_columns = 2 * lanes;
/// A last single vector of columns needs more rows to keep the multipliers busy.
constexpr std::int64_t narrow_tile_rows = 8;
constexpr std::int64_t dot_rows = 3;
constexpr std::int64_t dot_columns = 4;

/// So many rows of a tile's columns of `b` stay in the first-level cache.
constexpr std::int64_t max_depth = 4096 / std::max<std::int64_t>(tile_columns, 16);
/// So many elements stay in the second-level cache.
constexpr std::int64_t max_cached_elements = 1 << 16;

/// `Rows` rows of the product, whose columns are a whole number of tiles of `Vectors` vectors.
template <int Rows, int Vectors>
void multiply_tiles(const Floats& out, const Floats& a, const Floats& b, Write write) {
  const std::int64_t a_pitch = a.row_stride;
  for (std::int64_t column = 0; column < b.columns; column += Vectors * lanes) {
    Vector sums[Rows][Vectors];
#pragma GCC unroll 12
    for (int i = 0; i < Vectors * Rows; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(Tag());
#pragma GCC unroll 2
    for (std::int64_t k = 0; k < b.rows; ++k) {
      const float* const row = b.data + k * b.row_stride + column;
      const Vector low = hn::LoadU(Tag(), row);
      const Vector high = hn::LoadU(Tag(), row + (Vectors - 1) * lanes);
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
        const Vector factor = hn::Set(Tag(), a.data[k * a.column_stride + i * a_pitch]);
        sums[i][0] = hn::MulAdd(factor, low, sums[i][0]);
        if constexpr (Vectors == 2) sums[i][1] = hn::MulAdd(factor, high, sums[i][1]);
      }
    }
    float* const corner = out.data + column;
    const std::int64_t out_pitch = out.row_stride;
#pragma GCC unroll 12
    for (int i = 0; i < Vectors * Rows; ++i) {
      float* const target = corner + i / Vectors * out_pitch + i % Vectors * lanes;
      const Vector sum = sums[i / Vectors][i % Vectors];
      hn::StoreU(write == Write::Add ? hn::Add(sum, hn::LoadU(Tag(), target)) : sum, Tag(), target);
    }
  }
}

/// Runs tiles of at most as many rows as there are `Heights`.
template <int Vectors, int... Heights>
void multiply_rows(const Floats& out, const Floats& a, const Floats& b, Write write,
                   std::integer_sequence<int, Heights...> /*heights*/) {
  static constexpr GemmLoops::Loop loops[] = {multiply_tiles<Heights + 1, Vectors>...};
  for (std::int64_t row = 0; row < a.rows;) {
    // Two tiles of middling height are quicker than a full one and a sliver.
    const std::int64_t left = a.rows - row;
    const std::int64_t rows = left <= std::ssize(loops) ? left : std::min(std::ssize(loops), left / 2 + 1);
    loops[rows - 1](out.some_rows(row, rows), a.some_rows(row, rows), b, write);
    row += rows;
  }
}

/// For columns that are a whole number of vectors.
void multiply_vectors(const Floats& out, const Floats& a, const Floats& b, Write write) {
  const std::int64_t whole = b.columns - b.columns % tile_columns;
  if (whole > 0)
    multiply_rows<2>(out, a, b.some_columns(0, whole), write, std::make_integer_sequence<int, tile_rows>());
  if (whole < b.columns) {
    multiply_rows<1>(out.some_columns(whole, lanes), a, b.some_columns(whole, lanes), write,
                     std::make_integer_sequence<int, narrow_tile_rows>());
  }
}

/// Copies up to a tile's columns into `panel`, and pads them with zeros to whole vectors.
Floats packed(const Floats& b, float* panel) {
  const std::int64_t columns = b.columns <= lanes ? lanes : tile_columns;
  for (std::int64_t k = 0; k < b.rows; ++k) {
    float* const target = panel + k * columns;
    hn::Store(hn::Zero(Tag()), Tag(), target + columns - lanes);
    const float* const source = &b.at(k, 0);
    for (std::int64_t j = 0; j < b.columns; ++j) target[j] = source[j * b.column_stride];
  }
  return {panel, b.rows, columns};
}

/// Up to a tile's columns of the product, by way of a copy of `b`.
void multiply_packed(const Floats& out, const Floats& a, const Floats& b, Write write) {
  HWY_ALIGN float panel[max_depth * tile_columns];
  const Floats padded = packed(b, panel);
  if (b.columns == padded.columns) {
    multiply_vectors(out, a, padded, write);
    return;
  }
  HWY_ALIGN float tile[tile_rows * tile_columns];
  for (std::int64_t row = 0; row < a.rows; row += tile_rows) {
    const Floats sums{tile, std::min(tile_rows, a.rows - row), padded.columns};
    multiply_vectors(sums, a.some_rows(row, sums.rows), padded, Write::Replace);
    for (std::int64_t i = 0; i < sums.rows; ++i) {
      float* const target = &out.at(row + i, 0);
      for (std::int64_t j = 0; j < b.columns; ++j) {
        target[j] = write == Write::Add ? target[j] + sums.at(i, j) : sums.at(i, j);
      }
    }
  }
}

/// `Rows` rows and up to `dot_columns` columns of the product. It prefetches as much from `ahead` as it reads
/// of one column.
template <int Rows>
void multiply_dots(const Floats& out, const Floats& a, const Floats& b, Write write, const float* ahead) {
  // A column past the last repeats it, and is not stored.
  const float* columns[dot_columns];
  Vector sums[dot_columns][Rows];
#pragma GCC unroll 4
  for (int j = 0; j < dot_columns; ++j) {
    columns[j] = &b.at(0, std::min<std::int64_t>(j, b.columns - 1));
#pragma GCC unroll 3
    for (int i = 0; i < Rows; ++i) sums[j][i] = hn::Zero(Tag());
  }
  const std::int64_t whole = b.rows - b.rows % lanes;
  for (std::int64_t k = 0; k < whole; k += lanes) {
    hwy::Prefetch(ahead + k);
    Vector rows[Rows];
#pragma GCC unroll 3
    for (int i = 0; i < Rows; ++i) rows[i] = hn::LoadU(Tag(), a.data + i * a.row_stride + k);
#pragma GCC unroll 4
    for (int j = 0; j < dot_columns; ++j) {
      const Vector column = hn::LoadU(Tag(), columns[j] + k);
#pragma GCC unroll 3
      for (int i = 0; i < Rows; ++i) sums[j][i] = hn::MulAdd(rows[i], column, sums[j][i]);
    }
  }
  float totals[Rows][dot_columns];
#pragma GCC unroll 12
  for (int i = 0; i < Rows * dot_columns; ++i) {
    totals[i % Rows][i / Rows] = hn::GetLane(hn::SumOfLanes(Tag(), sums[i / Rows][i % Rows]));
  }
  for (int i = 0; i < Rows; ++i) {
    float* const target = &out.at(i, 0);
    for (std::int64_t j = 0; j < b.columns; ++j) {
      float total = totals[i][j];
      for (std::int64_t k = whole; k < b.rows; ++k) total += a.at(i, k) * b.at(k, j);
      target[j] = write == Write::Add ? target[j] + total : total;
    }
  }
}

void by_dots(const Floats& out, const Floats& a, const Floats& b, Write write) {
  static constexpr decltype(&multiply_dots<1>) loops[] = {multiply_dots<1>, multiply_dots<2>,
                                                          multiply_dots<3>};
  for (std::int64_t column = 0; column < b.columns; column += dot_columns) {
    const std::int64_t columns = std::min(dot_columns, b.columns - column);
    for (std::int64_t row = 0; row < a.rows; row += dot_rows) {
      const std::int64_t rows = std::min(dot_rows, a.rows - row);
      // While these columns are used again, the next ones arrive from memory.
      const std::int64_t next = std::min(column + dot_columns + row / dot_rows % dot_columns, b.columns - 1);
      loops[rows - 1](out.some_rows(row, rows).some_columns(column, columns), a.some_rows(row, rows),
                      b.some_columns(column, columns), write, &b.at(0, next));
    }
  }
}

/// A few columns of the product, which would be mostly padding as a tile.
void multiply_sliver(const Floats& out, const Floats& a, const Floats& b, Write write) {
  HWY_ALIGN float copy[dot_columns * max_depth];
  const Floats columns{copy, b.rows, b.columns, 1, max_depth};
  for (std::int64_t j = 0; j < b.columns; ++j) {
    for (std::int64_t k = 0; k < b.rows; ++k) columns.at(k, j) = b.at(k, j);
  }
  by_dots(out, a, columns, write);
}

void by_rows(const Floats& out, const Floats& a, const Floats& b, Write write) {
  const std::int64_t in_place = b.column_stride == 1 ? b.columns - b.columns % lanes : 0;
  // A `b` that comes from memory is read a few whole rows at a time, which is the pattern that hardware
  // prefetches.
  const bool streams = in_place * b.rows > max_cached_elements && a.rows <= 4 * tile_rows;
  const std::int64_t step = streams ? std::clamp<std::int64_t>(4096 / b.columns, 8, max_depth) : max_depth;
  for (std::int64_t k = 0; k < b.rows; k += step, write = Write::Add) {
    const Floats right = b.some_rows(k, std::min(step, b.rows - k));
    const Floats left = a.some_columns(k, right.rows);
    if (in_place > 0) multiply_vectors(out, left, right.some_columns(0, in_place), write);
    for (std::int64_t column = in_place; column < b.columns; column += tile_columns) {
      const std::int64_t columns = std::min(tile_columns, b.columns - column);
      const bool is_sliver = columns <= dot_columns && left.column_stride == 1 && right.rows >= 4 * lanes;
      const GemmLoops::Loop multiply = is_sliver ? multiply_sliver : multiply_packed;
      multiply(out.some_columns(column, columns), left, right.some_columns(column, columns), write);
    }
  }
}

const GemmLoops* target_gemm_loops() {
  static constexpr GemmLoops loops{by_rows, by_dots};
  return &loops;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_gemm_loops);

const GemmLoops& gemm_loops() { return *HWY_DYNAMIC_DISPATCH(target_gemm_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
