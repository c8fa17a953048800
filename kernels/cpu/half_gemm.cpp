#include "kernels/cpu/half_gemm.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// Up to this many rows, the right factor is read where it lies.
constexpr int64_t max_rows_in_place = 16;
/// Likewise if the CPU multiplies pairs, which repays packing sooner.
constexpr int64_t max_rows_without_pairs = 8;
/// Up to this depth, packing pairs costs more than it gains.
constexpr int64_t max_shallow = 8;
/// The sums of a tile of the result stay in the second-level cache.
constexpr int64_t max_half_tile = HalfProductLoops::max_pair_rows * 256;
constexpr int64_t max_half_tile_columns = 4096;

Patch patch_of(const HalfMatrix& matrix, ScalarType dtype) {
  return {matrix.data, dtype, matrix.row_stride, matrix.column_stride};
}

Patch patch_of(const Matrix<float>& matrix) {
  return {matrix.data, ScalarType::Float32, matrix.row_stride, matrix.column_stride};
}

/// A copy in `room`, with the same orientation.
Matrix<float> widened_block(const HalfMatrix& block, ScalarType dtype, float* room) {
  if (block.row_stride == 1 && block.column_stride != 1)
    return widened_block(block.transposed(), dtype, room).transposed();
  const Matrix<float> copy{room, block.rows, block.columns};
  convert(patch_of(copy), patch_of(block, dtype), block.rows, block.columns);
  return copy;
}

Matrix<float> widened_block(const Matrix<float>& block, ScalarType /*dtype*/, float* /*room*/) {
  return block;
}

/// Converts a block of each factor at a time, for the product of float32.
template <class Left>
void multiply_widened(const Matrix<float>& out, const Matrix<Left>& a, const HalfMatrix& b, ScalarType dtype,
                      Write write) {
  // A block of `b` is long in the direction in which it is dense, unless that makes the one of `a` large.
  const int64_t most_depth = b.row_stride == 1 && a.rows <= 64 ? 1024 : 256;
  int64_t depth = std::min(b.rows, most_depth);
  int64_t width = std::min(b.columns, (64 << 10) / most_depth);
  int64_t height = a.rows;
  const Workspace room((height + width) * depth, sizeof(float), std::nothrow);
  constexpr int64_t small_side = 16;
  float small_room[2 * small_side * small_side];
  if (room.data() == nullptr) depth = width = height = small_side;
  float* const blocks = room.data() != nullptr ? room.data<float>() : small_room;
  for (int64_t k = 0; k < b.rows; k += depth, write = Write::Add) {
    const HalfMatrix band = b.some_rows(k, std::min(depth, b.rows - k));
    for (int64_t i = 0; i < a.rows; i += height) {
      const Matrix<float> left =
          widened_block(a.some_rows(i, std::min(height, a.rows - i)).some_columns(k, band.rows), dtype,
                        blocks + width * depth);
      for (int64_t j = 0; j < b.columns; j += width) {
        const Matrix<float> right =
            widened_block(band.some_columns(j, std::min(width, b.columns - j)), dtype, blocks);
        gemm(out.some_rows(i, left.rows).some_columns(j, right.columns), left, right, write);
      }
    }
  }
}

bool suits_dots(const HalfProductLoops& loops, const HalfMatrix& b) {
  return loops.by_dots != nullptr && b.row_stride == 1 && b.rows >= HalfProductLoops::min_run;
}

bool suits_rows(const HalfProductLoops& loops, const HalfMatrix& b) {
  return loops.by_rows != nullptr && b.column_stride == 1 && b.columns >= HalfProductLoops::min_run;
}

/// Takes a stretch of the few rows of `a` at a time, as dense rows of the type that `loop` takes.
template <class T>
void multiply_in_place(void (*loop)(const Matrix<float>&, const Matrix<T>&, const HalfMatrix&, Write),
                       const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, ScalarType dtype,
                       Write write) {
  constexpr int64_t capacity = (16 << 10) / sizeof(T);
  alignas(64) T room[capacity];
  const int64_t stretches = (b.rows - 1) / (capacity / a.rows) + 1;
  for (int64_t i = 0, k = 0; i < stretches; ++i, write = Write::Add) {
    const Matrix<T> rows{room, a.rows, (b.rows - k) / (stretches - i)};
    convert({room, std::same_as<T, float> ? ScalarType::Float32 : dtype, rows.columns},
            patch_of(a.some_columns(k, rows.columns), dtype), rows.rows, rows.columns);
    loop(out, rows, b.some_rows(k, rows.columns), write);
    k += rows.columns;
  }
}

int64_t most_rows_in_place(const HalfProductLoops& loops) {
  return loops.by_pairs != nullptr ? max_rows_without_pairs : max_rows_in_place;
}

/// Returns false if it has left `out` unspecified, and the factors must be widened.
bool try_half_gemm(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, ScalarType dtype,
                   Write write) {
  const HalfProductLoops loops = half_product_loops(dtype);
  const bool has_few_rows = a.rows <= most_rows_in_place(loops);
  if (has_few_rows && suits_dots(loops, b) && a.column_stride == 1) {
    loops.by_dots(out, a, b, write);
  } else if (has_few_rows && suits_dots(loops, b)) {
    multiply_in_place(loops.by_dots, out, a, b, dtype, write);
  } else if (has_few_rows && suits_rows(loops, b) && (a.rows <= 4 || loops.by_pairs == nullptr)) {
    multiply_in_place(loops.by_rows, out, a, b, dtype, write);
  } else if (loops.by_pairs != nullptr && b.rows > max_shallow && a.rows <= HalfProductLoops::max_pair_rows) {
    const Workspace scratch(HalfProductLoops::pair_scratch_size, sizeof(std::uint32_t), std::nothrow);
    return scratch.data() != nullptr && loops.by_pairs(out, a, b, write, scratch.data<std::uint32_t>());
  } else {
    multiply_widened(out, a, b, dtype, write);
  }
  return true;
}

/// Sets `sums` to `alpha * sums + beta * addend`.
void scale_sums(const HalfProduct& tile, const Matrix<float>& sums) {
  constexpr int64_t capacity = 1024;
  float terms[capacity];
  const float alpha = tile.alpha;
  const float beta = tile.beta;
  const int64_t width = std::min(sums.columns, capacity);
  const int64_t height = capacity / width;
  if (beta == 0) std::fill_n(terms, capacity, 0);
  // Each stretch is contiguous in `sums`: several whole rows, or a part of one.
  for (int64_t i = 0; i < sums.rows; i += height) {
    for (int64_t j = 0; j < sums.columns; j += width) {
      const int64_t rows = std::min(height, sums.rows - i);
      const int64_t columns = std::min(width, sums.columns - j);
      if (beta != 0) {
        convert({terms, ScalarType::Float32, columns},
                patch_of(tile.addend.some_rows(i, rows).some_columns(j, columns), tile.dtype), rows, columns);
      }
      float* const stretch = &sums.at(i, j);
#pragma omp simd
      for (int64_t k = 0; k < rows * columns; ++k) stretch[k] = alpha * stretch[k] + beta * terms[k];
    }
  }
}

void compute_half_tile(const HalfProduct& tile, float* room) {
  const Matrix<float> sums{room, tile.out.rows, tile.out.columns};
  const bool has_product = tile.alpha != 0 && tile.right.rows > 0;
  const bool starts_from_addend = has_product && tile.alpha == 1 && tile.beta == 1;
  const auto start = [&] {
    if (!starts_from_addend) return Write::Replace;
    convert(patch_of(sums), patch_of(tile.addend, tile.dtype), sums.rows, sums.columns);
    return Write::Add;
  };
  if (!has_product) {
    std::fill_n(room, sums.rows * sums.columns, 0);
  } else if (!try_half_gemm(sums, tile.left, tile.right, tile.dtype, start())) {
    multiply_widened(sums, tile.left, tile.right, tile.dtype, start());
  }
  if (!starts_from_addend && (tile.alpha != 1 || tile.beta != 0)) scale_sums(tile, sums);
  convert(patch_of(tile.out, tile.dtype), patch_of(sums), sums.rows, sums.columns);
}

/// The part of `product` with up to that many rows and columns from a corner.
HalfProduct tile_at(const HalfProduct& product, int64_t row, int64_t rows, int64_t column, int64_t columns) {
  rows = std::min(rows, product.out.rows - row);
  columns = std::min(columns, product.out.columns - column);
  HalfProduct tile = product;
  tile.out = product.out.some_rows(row, rows).some_columns(column, columns);
  if (product.beta != 0) tile.addend = product.addend.some_rows(row, rows).some_columns(column, columns);
  if (product.right.rows > 0) {
    tile.left = product.left.some_rows(row, rows);
    tile.right = product.right.some_columns(column, columns);
  }
  return tile;
}

void compute_half_tile(const HalfProduct& tile) {
  const Workspace room(tile.out.rows * tile.out.columns, sizeof(float), std::nothrow);
  if (room.data() != nullptr) {
    compute_half_tile(tile, room.data<float>());
    return;
  }
  // A failure would leave the result half written.
  constexpr int64_t side = 16;
  float small_room[side * side];
  for (int64_t i = 0; i < tile.out.rows; i += side) {
    for (int64_t j = 0; j < tile.out.columns; j += side)
      compute_half_tile(tile_at(tile, i, side, j, side), small_room);
  }
}

/// Whether the transposed product is quicker: the result is then dense, or the factor that is read in place
/// is the large one.
bool prefers_transpose(const HalfProduct& product) {
  const HalfMatrix& out = product.out;
  const int64_t depth = product.right.rows;
  if (out.columns == 1 || out.rows == 1) return out.rows > 1;
  if (std::min(out.rows, out.columns) < 16 && depth >= 128) return out.columns < out.rows;
  return out.row_stride == 1 && out.column_stride != 1;
}

}  // namespace

void HalfProduct::compute() const {
  const HalfProduct product = prefers_transpose(*this) ? HalfProduct{out.transposed(),
                                                                     right.transposed(),
                                                                     left.transposed(),
                                                                     addend.transposed(),
                                                                     alpha,
                                                                     beta,
                                                                     dtype}
                                                       : *this;
  const int64_t rows = product.out.rows;
  const int64_t columns = product.out.columns;
  const auto parts_of = [](int64_t size, int64_t most) { return (size - 1) / most + 1; };
  const auto part_size = [&](int64_t size, int64_t parts, int64_t unit) {
    return std::min(size, parts_of(size, parts * unit) * unit);
  };
  // Tall tiles repay their start where the rows are short.
  int64_t down = parts_of(
      rows, std::max(HalfProductLoops::max_pair_rows, right.rows <= max_shallow ? 4096 / columns : 0));
  int64_t across = parts_of(columns, std::clamp<int64_t>(max_half_tile / part_size(rows, down, 6) / 64 * 64,
                                                         64, max_half_tile_columns));
  const int64_t grains = gemm_cost(rows, columns, right.rows) / grain_size;
  const int64_t threads = grains < 2 ? 1 : std::min<int64_t>(grains, get_num_threads());
  // Each thread should have as many tiles as the others.
  if (columns >= rows || across > 1) {
    while (down * across % threads != 0) ++across;
  } else {
    down = parts_of(down, threads) * threads;
  }
  const int64_t height = part_size(rows, down, 6);
  const int64_t width = part_size(columns, across, rows <= max_rows_without_pairs ? 32 : 64);
  across = parts_of(columns, width);
  parallel_for_each(parts_of(rows, height) * across, threads > 1 ? grain_size : 1, [&](int64_t index) {
    compute_half_tile(tile_at(product, index / across * height, height, index % across * width, width));
  });
}

void half_gemm(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, ScalarType dtype) {
  if (!try_half_gemm(out, a, b, dtype, Write::Replace)) multiply_widened(out, a, b, dtype, Write::Replace);
}

void half_gemm(const Matrix<float>& out, const Matrix<float>& a, const HalfMatrix& b, ScalarType dtype) {
  const HalfProductLoops loops = half_product_loops(dtype);
  if (suits_rows(loops, b)) {
    loops.by_rows(out, a, b, Write::Replace);
  } else {
    multiply_widened(out, a, b, dtype, Write::Replace);
  }
}

}  // namespace opyard::kernels::cpu
