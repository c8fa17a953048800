#include "kernels/cpu/half_product_loops.h"

#include <algorithm>
#include <array>
#include <utility>

#include <opyard/kernel/element.h>

// Sums are kept in arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/half_product_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
HalfProductLoops target_half_product_loops(ScalarType /*dtype*/) { return {}; }
#else

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;
using std::uint16_t;
using std::uint32_t;

#include "kernels/cpu/widened_loads.inc"

using Floats = hn::ScalableTag<float>;
using Sums = hn::Vec<Floats>;
using Bits = hn::Repartition<uint16_t, Floats>;
constexpr int64_t lanes = hn::MaxLanes(Floats());
constexpr bool has_32_registers = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES == 64;
/// The elements in a cache line.
constexpr int64_t line = 32;
/// How many elements ahead a stream from memory is prefetched.
constexpr int64_t distance = 512;

/// Unlike pointer arithmetic, this may go past the end of a tensor.
HWY_INLINE void prefetch(const uint16_t* from, int64_t ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + 2 * ahead));
}

/// A vector of halves as two of floats. Their order depends on the dtype, and a dot product does not mind.
struct Widened {
  Sums first;
  Sums second;
};

template <class Half>
HWY_INLINE Widened load_both(const uint16_t* from) {
  if constexpr (std::same_as<Half, BFloat16>) {
    const hn::RebindToUnsigned<Floats> words;
    const auto pairs = hn::BitCast(words, hn::LoadU(Bits(), from));
    return {hn::BitCast(Floats(), hn::ShiftLeft<16>(pairs)),
            hn::BitCast(Floats(), hn::And(pairs, hn::Set(words, 0xFFFF0000)))};
  } else {
    const auto* const halves = reinterpret_cast<const Half*>(from);
    return {load_widened(halves), load_widened(halves + lanes)};
  }
}

/// Likewise, but with zeros for the first `skipped` elements.
template <class Half>
HWY_INLINE Widened load_last(const uint16_t* from, int64_t skipped) {
  HWY_ALIGN uint16_t kept[2 * lanes];
  hn::Store(hn::IfThenZeroElse(hn::FirstN(Bits(), skipped), hn::LoadU(Bits(), from)), Bits(), kept);
  return load_both<Half>(kept);
}

template <class D>
HWY_INLINE void store_block_sum(D /*tag*/, hn::Vec<D> blocks, float* to) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    hn::StoreU(blocks, D(), to);
  } else {
    const hn::Half<D> half;
    store_block_sum(half, hn::Add(hn::LowerHalf(half, blocks), hn::UpperHalf(half, blocks)), to);
  }
}

/// Stores the sum of the lanes of each of four vectors.
HWY_INLINE void store_totals(const Sums (&sums)[4], float* to) {
  const auto fold = [](Sums x, Sums y) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(Floats(), x, y), hn::InterleaveUpper(Floats(), x, y));
  };
  store_block_sum(Floats(), fold(fold(sums[0], sums[2]), fold(sums[1], sums[3])), to);
}

constexpr int dot_rows = has_32_registers ? 4 : 2;
constexpr int dot_columns = 4;

/// The dot products of `Rows` rows with four columns. It prefetches what lies `ahead` of each column.
template <int Rows, class Half>
HWY_INLINE void take_dots(float (&totals)[Rows][dot_columns], const uint16_t* a, int64_t a_pitch,
                          const uint16_t* const (&columns)[dot_columns], int64_t depth, int64_t ahead) {
  Sums sums[Rows][dot_columns];
#pragma GCC unroll 16
  for (int i = 0; i < Rows * dot_columns; ++i) sums[i / dot_columns][i % dot_columns] = hn::Zero(Floats());
  const auto add_step = [&](int64_t k, const auto& load) HWY_ATTR {
    Widened rows[Rows];
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) rows[i] = load(a + i * a_pitch + k);
#pragma GCC unroll 4
    for (int j = 0; j < dot_columns; ++j) {
      prefetch(columns[j] + k, ahead);
      const Widened column = load(columns[j] + k);
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i) {
        if constexpr (Rows == 1) {
          // With so few sums, each would otherwise wait for two steps.
          sums[i][j] = hn::Add(
              sums[i][j], hn::MulAdd(rows[i].second, column.second, hn::Mul(rows[i].first, column.first)));
        } else {
          sums[i][j] =
              hn::MulAdd(rows[i].second, column.second, hn::MulAdd(rows[i].first, column.first, sums[i][j]));
        }
      }
    }
  };
  constexpr int64_t step = 2 * lanes;
  int64_t k = 0;
  for (; k + step <= depth; k += step)
    add_step(k, [](const uint16_t* from) HWY_ATTR { return load_both<Half>(from); });
  if (k < depth)
    add_step(depth - step,
             [&](const uint16_t* from) HWY_ATTR { return load_last<Half>(from, k + step - depth); });
#pragma GCC unroll 4
  for (int i = 0; i < Rows; ++i) store_totals(sums[i], totals[i]);
}

/// `Rows` rows of the product, in `count` turns from `first`. A turn takes four columns that are `gap` apart.
template <int Rows, class Half>
HWY_FLATTEN void multiply_dots(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b,
                               Write write, int64_t first, int64_t count, int64_t gap, int64_t ahead) {
  for (int64_t turn = first; turn < first + count; ++turn) {
    // A column past the last repeats it, and is not stored.
    const uint16_t* columns[dot_columns];
#pragma GCC unroll 4
    for (int j = 0; j < dot_columns; ++j) columns[j] = &b.at(0, std::min(turn + j * gap, b.columns - 1));
    float totals[Rows][dot_columns];
    take_dots<Rows, Half>(totals, a.data, a.row_stride, columns, b.rows, ahead);
    for (int j = 0; j < dot_columns && turn + j * gap < b.columns; ++j) {
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i) {
        float& target = out.data[i * out.row_stride + turn + j * gap];
        target = write == Write::Add ? target + totals[i][j] : totals[i][j];
      }
    }
  }
}

template <class Half>
void by_dots(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, Write write) {
  static constexpr auto loops = []<int... Rows>(std::integer_sequence<int, Rows...> /*rows*/) {
    return std::array{&multiply_dots<Rows + 1, Half>...};
  }(std::make_integer_sequence<int, dot_rows>());
  // Each quarter of the columns is read in order. Four long streams arrive faster than one, or many short
  // ones.
  const int64_t gap = (b.columns + dot_columns - 1) / dot_columns;
  const bool has_long_runs = b.column_stride == b.rows || b.rows >= 4 * distance;
  const int64_t ahead = has_long_runs ? distance : (distance + b.rows - 1) / b.rows * b.column_stride;
  if (a.rows <= dot_rows) {
    loops[a.rows - 1](out, a, b, write, 0, gap, gap, ahead);
    return;
  }
  for (int64_t turn = 0; turn < gap; ++turn) {
    for (int64_t row = 0; row < a.rows; row += dot_rows) {
      const int64_t rows = std::min<int64_t>(dot_rows, a.rows - row);
      loops[rows - 1](out.some_rows(row, rows), a.some_rows(row, rows), b, write, turn, 1, gap,
                      b.column_stride);
    }
  }
}

constexpr int band_rows = 4;

/// `Rows` rows and `Vectors` vectors of columns of the product. The first `kept` columns of `out` stay as
/// they are.
template <int Rows, int Vectors, class Half>
HWY_INLINE void multiply_band_tile(float* out, int64_t out_pitch, const Matrix<float>& a, const uint16_t* b,
                                   int64_t b_pitch, Write write, int64_t kept, int64_t ahead) {
  Sums sums[Rows][Vectors];
#pragma GCC unroll 16
  for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(Floats());
  // With one instruction for all the streams, the hardware would prefetch along their distance.
#pragma GCC unroll 8
  for (int64_t k = 0; k < a.columns; ++k) {
    Sums row[Vectors];
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      const uint16_t* const from = b + k * b_pitch + j * lanes;
      if (j * lanes % line == 0) prefetch(from, ahead);
      row[j] = load_widened(reinterpret_cast<const Half*>(from));
    }
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
      const Sums factor = hn::Set(Floats(), a.at(i, k));
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(factor, row[j], sums[i][j]);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < Rows * Vectors; ++i) {
    float* const target = out + i / Vectors * out_pitch + i % Vectors * lanes;
    Sums sum = sums[i / Vectors][i % Vectors];
    if (write == Write::Add) sum = hn::Add(sum, hn::LoadU(Floats(), target));
    if (kept > 0) sum = hn::IfThenElse(hn::FirstN(Floats(), kept), hn::LoadU(Floats(), target), sum);
    hn::StoreU(sum, Floats(), target);
  }
}

/// Each row of `b` is followed in its stream by the one that is `onward` elements after it.
template <int Rows, class Half>
void multiply_band(const Matrix<float> out, const Matrix<float> a, const HalfMatrix b, Write write,
                   int64_t onward) {
  constexpr int vectors = has_32_registers || Rows <= 2 ? 4 : 2;
  const int64_t along = b.columns >= distance ? distance : b.columns;
  const auto ahead_of = [&](int64_t j) { return j + along < b.columns ? along : along + onward - b.columns; };
  int64_t j = 0;
  for (; j + vectors * lanes <= b.columns; j += vectors * lanes) {
    multiply_band_tile<Rows, vectors, Half>(out.data + j, out.row_stride, a, b.data + j, b.row_stride, write,
                                            0, ahead_of(j));
  }
  for (; j < b.columns; j += lanes) {
    const int64_t start = std::min(j, b.columns - lanes);
    multiply_band_tile<Rows, 1, Half>(out.data + start, out.row_stride, a, b.data + start, b.row_stride,
                                      write, j - start, ahead_of(j));
  }
}

template <class Half>
void by_rows(const Matrix<float>& out, const Matrix<float>& a, const HalfMatrix& b, Write write) {
  static constexpr std::array loops = {multiply_band<1, Half>, multiply_band<2, Half>, multiply_band<3, Half>,
                                       multiply_band<band_rows, Half>};
  // A band of whole rows is read at a time. Long ones lie far apart, so that each continues a stream.
  const bool is_spread = b.columns >= distance / 2;
  const int64_t height = is_spread ? (a.rows == 1 ? 6 : 8) : std::min<int64_t>(4096 / b.columns, 64);
  const int64_t bands = (b.rows - 1) / height + 1;
  const int64_t gap = is_spread ? bands : 1;
  const int64_t step = is_spread ? 1 : height;
  for (int64_t k = 0; k < bands * step; k += step, write = Write::Add) {
    const HalfMatrix band{&b.at(k, 0), std::min(height, (b.rows - k - 1) / gap + 1), b.columns,
                          gap * b.row_stride};
    for (int64_t row = 0; row < a.rows; row += band_rows) {
      const Matrix<float> factors{&a.at(row, k), std::min<int64_t>(band_rows, a.rows - row), band.rows,
                                  a.row_stride, gap};
      loops[factors.rows - 1](out.some_rows(row, factors.rows), factors, band, write, step * b.row_stride);
    }
  }
}

#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
#include "kernels/cpu/half_product_pairs.inc"
#else
constexpr auto pair_loop() { return nullptr; }
#endif

template <class Half>
HalfProductLoops loops_of() {
  if constexpr (loads_vectors<Half>) {
    HalfProductLoops loops{by_dots<Half>, by_rows<Half>};
    if constexpr (std::same_as<Half, BFloat16>) loops.by_pairs = pair_loop();
    return loops;
  } else {
    return {};
  }
}

HalfProductLoops target_half_product_loops(ScalarType dtype) {
  return dtype == ScalarType::BFloat16 ? loops_of<BFloat16>() : loops_of<Float16>();
}
#endif

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_half_product_loops);

HalfProductLoops half_product_loops(ScalarType dtype) {
  return HWY_DYNAMIC_DISPATCH(target_half_product_loops)(dtype);
}

}  // namespace opyard::kernels::cpu
#endif
