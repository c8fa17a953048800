#include "kernels/cpu/gemm_loops.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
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

#include "kernels/cpu/gemm_tiles.inc"
// Each builds on the one before.
#include "kernels/cpu/gemm_packing.inc"
// The product that packs its factors. Those that follow read them in place.
#include "kernels/cpu/gemm_blocks.inc"

template <class T>
constexpr std::int64_t tile_columns = 2 * lanes<T>;
/// A last single vector of columns needs more rows to keep the multipliers busy.
constexpr std::int64_t narrow_tile_rows = 8;

/// So many rows of a tile's columns of `b` stay in the first-level cache.
template <class T>
constexpr std::int64_t max_depth = (16 << 10) / sizeof(T) / std::max(tile_columns<T>, line<T>);
/// So many elements stay in the second-level cache.
template <class T>
constexpr std::int64_t max_cached_elements = (256 << 10) / sizeof(T);

/// `Rows` rows of the product, whose columns are a whole number of tiles of `Vectors` vectors.
template <int Rows, int Vectors, class T>
void multiply_tiles(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write) {
  for (std::int64_t column = 0; column < b.columns; column += Vectors * lanes<T>)
    multiply_tile<Rows, Vectors>(out.data + column, out.row_stride, a, b.data + column, b.row_stride, write);
}

/// Runs tiles of at most as many rows as there are `Heights`.
template <int Vectors, class T, int... Heights>
void multiply_rows(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write,
                   std::integer_sequence<int, Heights...> /*heights*/) {
  static constexpr typename GemmLoops<T>::Loop loops[] = {multiply_tiles<Heights + 1, Vectors, T>...};
  for (std::int64_t row = 0; row < a.rows;) {
    const std::int64_t rows = next_height(a.rows - row, std::ssize(loops));
    loops[rows - 1](out.some_rows(row, rows), a.some_rows(row, rows), b, write);
    row += rows;
  }
}

/// For columns that are a whole number of vectors.
template <class T>
void multiply_vectors(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write) {
  const std::int64_t whole = b.columns - b.columns % tile_columns<T>;
  if (whole > 0)
    multiply_rows<2>(out, a, b.some_columns(0, whole), write, std::make_integer_sequence<int, tile_rows>());
  if (whole < b.columns) {
    multiply_rows<1>(out.some_columns(whole, lanes<T>), a, b.some_columns(whole, lanes<T>), write,
                     std::make_integer_sequence<int, narrow_tile_rows>());
  }
}

/// Up to a tile's columns of the product, by way of a copy of `b`.
template <class T>
void multiply_packed(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write) {
  HWY_ALIGN T room[max_depth<T> * std::max(tile_columns<T>, dot_columns)];
  if (is_sliver(a, b.columns)) {
    by_dots(out, a, packed_sliver(b, room), write);
    return;
  }
  const Matrix<T> padded = packed_panel(b, room);
  if (b.columns == padded.columns) {
    multiply_vectors(out, a, padded, write);
    return;
  }
  HWY_ALIGN T tile[tile_rows * tile_columns<T>];
  for (std::int64_t row = 0; row < a.rows; row += tile_rows) {
    const Matrix<T> sums{tile, std::min(tile_rows, a.rows - row), padded.columns};
    multiply_vectors(sums, a.some_rows(row, sums.rows), padded, Write::Replace);
    write_unpadded(out.some_rows(row, sums.rows), sums, write);
  }
}

template <class T>
void by_rows(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write) {
  const std::int64_t in_place = b.column_stride == 1 ? b.columns - b.columns % lanes<T> : 0;
  // A `b` that comes from memory is read a few whole rows at a time, which is the pattern that hardware
  // prefetches.
  const bool streams = in_place * b.rows > max_cached_elements<T> && a.rows <= 4 * tile_rows;
  const std::int64_t step =
      streams ? std::clamp<std::int64_t>(4096 / b.columns, 8, max_depth<T>) : max_depth<T>;
  for (std::int64_t k = 0; k < b.rows; k += step, write = Write::Add) {
    const Matrix<T> right = b.some_rows(k, std::min(step, b.rows - k));
    const Matrix<T> left = a.some_columns(k, right.rows);
    if (in_place > 0) multiply_vectors(out, left, right.some_columns(0, in_place), write);
    for (std::int64_t column = in_place; column < b.columns; column += tile_columns<T>) {
      const std::int64_t columns = std::min(tile_columns<T>, b.columns - column);
      multiply_packed(out.some_columns(column, columns), left, right.some_columns(column, columns), write);
    }
  }
}

template <class T>
const GemmLoops<T>* target_loops() {
  static const GemmLoops<T> loops{by_rows<T>, by_dots<T>, by_blocks<T>, scratch_size<T>()};
  return &loops;
}

const GemmLoops<float>* float_gemm_loops() { return target_loops<float>(); }
const GemmLoops<double>* double_gemm_loops() { return target_loops<double>(); }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(float_gemm_loops);
HWY_EXPORT(double_gemm_loops);

template <>
const GemmLoops<float>& gemm_loops() {
  return *HWY_DYNAMIC_DISPATCH(float_gemm_loops)();
}

template <>
const GemmLoops<double>& gemm_loops() {
  return *HWY_DYNAMIC_DISPATCH(double_gemm_loops)();
}

}  // namespace opyard::kernels::cpu
#endif
