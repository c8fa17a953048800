// A block of columns is packed as slices of its rows, and a slice as panels of a tile's columns. A slice
// stays in the second-level cache while each strip of rows meets it, and the tiles prefetch the next one
// meanwhile.

#include "kernels/cpu/packed_loops.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

// Sums are kept in arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/packed_loops.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

#include "kernels/cpu/epilogue.inc"
#include "kernels/cpu/gemm_tiles.inc"
// It builds on the tiles.
#include "kernels/cpu/gemm_packing.inc"

constexpr int64_t block_columns = PackedShape::block_columns;
constexpr int64_t panel_width = panel_columns<float>;
constexpr int64_t max_slice_depth = 512;
static_assert(PackedLoops::max_correlated <= max_slice_depth);
/// A product this narrow takes taller tiles, whose sums keep the multipliers busy.
constexpr int tall_vectors = panel_vectors - 1;
constexpr int tall_rows = 8;
HWY_ALIGN constexpr float no_bias[panel_width] = {};

/// Some whole runs, or a part of one.
struct Slice {
  int64_t first_run;
  int64_t runs;
  int64_t first;
  int64_t length;

  int64_t depth() const { return runs * length; }
};

template <class Visit>
HWY_INLINE void for_each_slice(const PackedShape& shape, const Visit& visit) {
  const bool is_one = shape.depth() <= max_slice_depth;
  const int64_t runs =
      is_one ? shape.runs
             : even_part(shape.runs, std::max<int64_t>(max_slice_depth / shape.run_length, 1), 1);
  const int64_t length =
      is_one ? shape.run_length : even_part(shape.run_length, max_slice_depth, line<float>);
  for (int64_t run = 0; run < shape.runs; run += runs) {
    for (int64_t first = 0; first < shape.run_length; first += length)
      visit(Slice{run, std::min(runs, shape.runs - run), first, std::min(length, shape.run_length - first)});
  }
}

void pack(float* to, const PackedShape& shape, const Matrix<float>& first, int64_t piece_stride) {
  for (int64_t block = 0; block < shape.columns; block += block_columns) {
    for_each_slice(shape, [&](const Slice& slice) HWY_ATTR {
      const int64_t begin = slice.first_run * shape.run_length + slice.first;
      const int64_t end = begin + slice.depth();
      for (int64_t column = block; column < std::min(block + block_columns, shape.columns);
           column += panel_width) {
        Matrix<float> piece = first.some_columns(column, std::min(panel_width, shape.columns - column));
        piece.data += begin / first.rows * piece_stride;
        for (int64_t k = begin, row = begin % first.rows; k < end; row = 0, piece.data += piece_stride) {
          const Matrix<float> panel =
              packed_panel(piece.some_rows(row, std::min(first.rows - row, end - k)), to);
          to += panel.rows * panel.columns;
          k += panel.rows;
        }
      }
    });
  }
}

/// How many of the rows that are left the next strip takes.
HWY_INLINE int64_t strip_height(int64_t left, bool is_narrow) {
  return is_narrow && (left == tall_rows || left >= tall_rows + 4) ? tall_rows : next_height(left, tile_rows);
}

/// That of `Tiles` for so many rows, and for the columns up to `last`.
template <class Tiles>
HWY_INLINE auto tile_loop(int64_t rows, int64_t last) {
  static constexpr auto loops = []<int... Shapes>(std::integer_sequence<int, Shapes...> /*shapes*/) {
    return std::array{Tiles::template tile<Shapes % tile_rows + 1, Shapes / tile_rows + 1>...};
  }(std::make_integer_sequence<int, tile_rows * panel_vectors>());
  static constexpr auto tall_loops = []<int... Widths>(std::integer_sequence<int, Widths...> /*widths*/) {
    return std::array{Tiles::template tile<tall_rows, Widths + 1>...};
  }(std::make_integer_sequence<int, tall_vectors>());
  const std::size_t width = static_cast<std::size_t>(last) / float_lanes;
  return rows == tall_rows ? tall_loops[width] : loops[width * tile_rows + rows - 1];
}

struct TileCall {
  float* out;
  int64_t out_pitch;
  std::uint8_t last_lanes;  ///< The columns in the last vector.
  const float* const* starts;
  int64_t starts_pitch;
  int64_t shift;
  int64_t runs;
  int64_t length;
  const float* weights;
  const float* bias;
  const float* addend;  ///< Null, or with the strides of `out`.
  bool clamps;
  bool swishes;
  float min;
  float max;
  const char* ahead;   ///< What to prefetch.
  int64_t ahead_step;  ///< In bytes, for each row of the weights.
};

template <int Rows, int Vectors, class Last>
HWY_INLINE void store_tile(Floats (&sums)[Rows][Vectors], const TileCall& tile, Last last) {
  int64_t pitch = tile.out_pitch;
  // Otherwise GCC keeps the offset of each row from the prefetches, and spills them around the loop.
  asm("" : "+r"(pitch));
  if (const float* addend = tile.addend) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        const float* const from = addend + i * pitch + j * float_lanes;
        sums[i][j] = hn::Add(sums[i][j], j + 1 < Vectors ? AllLanes::load(from) : last.load(from));
      }
    }
  }
  if (tile.clamps) {
    const Floats min = hn::Set(FloatTag(), tile.min);
    const Floats max = hn::Set(FloatTag(), tile.max);
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Vectors; ++i)
      sums[i / Vectors][i % Vectors] = clamped(sums[i / Vectors][i % Vectors], min, max);
  } else if (tile.swishes) {
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Vectors; ++i)
      sums[i / Vectors][i % Vectors] = hardswish(sums[i / Vectors][i % Vectors]);
  }
  float* const out = tile.out;
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j + 1 < Vectors; ++j) AllLanes::store(out + i * pitch + j * float_lanes, sums[i][j]);
    last.store(out + i * pitch + (Vectors - 1) * float_lanes, sums[i][Vectors - 1]);
  }
}

/// With `Pairs`, each element of both factors holds two bfloat16 numbers.
template <bool Pairs>
HWY_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (Pairs) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));  // Highway has no target for it.
    return sum;
  }
#endif
  return hn::MulAdd(a, b, sum);
}

template <bool Pairs, int Rows, int Vectors>
void multiply_runs(const TileCall& tile) {
  constexpr int64_t width = Vectors * float_lanes;
  Floats sums[Rows][Vectors];
  const float* const needed = tile.addend != nullptr ? tile.addend : tile.out;
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      sums[i][j] = AllLanes::load(tile.bias + j * float_lanes);
      if (j * float_lanes % line<float> == 0) hwy::Prefetch(needed + i * tile.out_pitch + j * float_lanes);
    }
  }
  const float* weights = tile.weights;
  const char* ahead = tile.ahead;
  const int64_t ahead_step = tile.ahead_step;
  const int64_t end = tile.shift + tile.length;
  for (int64_t run = 0; run < tile.runs; ++run) {
    const float* rows[Rows];
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) rows[i] = tile.starts[run * tile.starts_pitch + i];
    int64_t k = tile.shift;
    do {
      __builtin_prefetch(ahead, /*rw=*/0, /*locality=*/2);
      ahead += ahead_step;
      Floats row[Vectors];
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) row[j] = hn::Load(FloatTag(), weights + j * float_lanes);
      weights += width;
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
        const Floats factor = hn::Set(FloatTag(), rows[i][k]);
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) sums[i][j] = add_product<Pairs>(sums[i][j], factor, row[j]);
      }
    } while (++k < end);
  }
  // Only with AVX-512 does a mask cost nothing.
  if (float_lanes < 16 && tile.last_lanes == float_lanes) {
    store_tile(sums, tile, AllLanes());
  } else {
    store_tile(sums, tile, FirstLanes{tile.last_lanes});
  }
}

template <bool Pairs>
struct Multiplying {
  template <int Rows, int Vectors>
  static constexpr auto tile = multiply_runs<Pairs, Rows, Vectors>;
};

/// All the rows times a slice of some columns, whose weights end at `next`.
template <bool Pairs>
void multiply_slice(const PackedCall& call, const Slice& slice, int64_t first_column, int64_t columns,
                    const float* weights, const float* next) {
  const bool is_narrow = columns <= tall_vectors * float_lanes;
  const Matrix<float> out = call.out.some_columns(first_column, columns);
  const Epilogue epilogue = call.epilogue.from(first_column, first_column);
  const bool is_first = slice.first_run == 0 && slice.first == 0;
  const bool is_last =
      slice.first_run + slice.runs == call.shape.runs && slice.first + slice.length == call.shape.run_length;
  const float* const addend = is_first ? epilogue.residual : out.data;
  const float* const bias = is_first ? epilogue.bias : nullptr;
  const int64_t depth = slice.depth();

  // A single strip reads its weights as one stream, which the hardware prefetches.
  const int64_t strips = (out.rows - 1) / (is_narrow ? tall_rows : tile_rows) + 1;
  const int64_t steps = strips * ((columns - 1) / panel_width + 1) * depth;
  const int64_t bytes = strips == 1 ? 0 : std::min(call.weights_end - next, next - weights) * sizeof(float);
  TileCall tile{.out_pitch = out.row_stride,
                .starts_pitch = out.rows,
                .shift = call.shift + slice.first,
                .runs = slice.runs,
                .length = slice.length,
                .clamps = is_last && epilogue.clamps(),
                .swishes = is_last && epilogue.hardswish,
                .min = epilogue.min,
                .max = epilogue.max,
                .ahead = reinterpret_cast<const char*>(bytes == 0 ? weights : next),
                .ahead_step = std::min<int64_t>((bytes + steps - 1) / steps, 64)};
  for (int64_t row = 0, rows = 0; row < out.rows; row += rows) {
    rows = strip_height(out.rows - row, is_narrow);
    tile.starts = call.starts + slice.first_run * out.rows + row;
    for (int64_t column = 0; column < columns; column += panel_width) {
      const int64_t last = std::min(panel_width, columns - column) - 1;
      const int64_t offset = row * out.row_stride + column;
      tile.out = out.data + offset;
      tile.last_lanes = static_cast<std::uint8_t>((last & (float_lanes - 1)) + 1);
      tile.weights = weights + column * depth;
      tile.bias = bias != nullptr ? bias + column : no_bias;
      tile.addend = addend != nullptr ? addend + offset : nullptr;
      tile_loop<Multiplying<Pairs>>(rows, last)(tile);
      tile.ahead += tile.ahead_step * depth;
    }
    if (is_last) epilogue.activate(out.some_rows(row, rows));
  }
}

template <bool Pairs>
void multiply(const PackedCall& call) {
  // Shallow blocks go together, so that rows of the result are written in long pieces.
  const int64_t width = std::max<int64_t>(max_slice_depth / call.shape.depth(), 1) * block_columns;
  const float* weights = call.weights;
  for (int64_t column = 0; column < call.shape.columns; column += width) {
    const int64_t columns = std::min(width, call.shape.columns - column);
    for_each_slice(call.shape, [&](const Slice& slice) HWY_ATTR {
      const float* const next = weights + slice.depth() * rounded_up(columns, float_lanes);
      multiply_slice<Pairs>(call, slice, column, columns, std::exchange(weights, next), next);
    });
  }
}

template <int Rows, int Vectors>
void correlate_runs(float* out, int64_t pitch, const float* const* starts, int64_t shift, const float* panel,
                    int64_t count) {
  // So few sums would each wait for their last step, so two sets take turns.
  constexpr int sets = Rows * Vectors <= 4 ? 2 : 1;
  Floats sums[sets][Rows * Vectors];
#pragma GCC unroll 24
  for (int i = 0; i < sets * Rows * Vectors; ++i) sums[i % sets][i / sets] = hn::Zero(FloatTag());
  for (int64_t k = 0; k < count;) {
#pragma GCC unroll 2
    for (int set = 0; set < sets; ++set, ++k, panel += Vectors * float_lanes) {
      if (set > 0 && k == count) break;
      const float* const run = starts[k] + shift;
#pragma GCC unroll 24
      for (int i = 0; i < Rows * Vectors; ++i) {
        sums[set][i] = hn::MulAdd(hn::Set(FloatTag(), run[i / Vectors]),
                                  hn::Load(FloatTag(), panel + i % Vectors * float_lanes), sums[set][i]);
      }
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < Rows * Vectors; ++i) {
    float* const target = out + i / Vectors * pitch + i % Vectors * float_lanes;
    AllLanes::store(target,
                    AllLanes::load(target) + (sets == 1 ? sums[0][i] : sums[0][i] + sums[sets - 1][i]));
  }
}

struct Correlating {
  template <int Rows, int Vectors>
  static constexpr auto tile = correlate_runs<Rows, Vectors>;
};

void correlate(const Matrix<float>& sums, const float* const* starts, int64_t shift, const float* packed,
               int64_t count) {
  for (int64_t column = 0; column < sums.columns; column += panel_width) {
    const int64_t columns = std::min(panel_width, sums.columns - column);
    for (int64_t row = 0, rows = 0; row < sums.rows; row += rows) {
      rows = strip_height(sums.rows - row, columns <= tall_vectors * float_lanes);
      tile_loop<Correlating>(rows, columns - 1)(&sums.at(row, column), sums.row_stride, starts, shift + row,
                                                packed + column * count, count);
    }
  }
}

const PackedLoops* target_packed_loops() {
  static constexpr PackedLoops loops{float_lanes, pack, multiply<false>, correlate};
  return &loops;
}

const PackedLoops* target_packed_pair_loops() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  static constexpr PackedLoops loops{float_lanes, pack, multiply<true>, nullptr};
  if (__builtin_cpu_supports("avx512bf16") != 0) return &loops;
#endif
  return nullptr;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_packed_loops);
HWY_EXPORT(target_packed_pair_loops);

const PackedLoops& packed_loops() { return *HWY_DYNAMIC_DISPATCH(target_packed_loops)(); }

const PackedLoops* packed_pair_loops() { return HWY_DYNAMIC_DISPATCH(target_packed_pair_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
