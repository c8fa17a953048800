#include "kernels/cpu/shifted_loops.h"

#include <algorithm>

// Sums are kept in arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/shifted_loops.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

#include "kernels/cpu/gemm_tiles.inc"

template <int Rows>
void multiply_strip(const Matrix<float>& out, const Matrix<float>& a, const float* b, const int64_t* shifts,
                    const float* bias) {
  constexpr int vectors = Rows <= 2 ? 4 : panel_vectors;
  const Tag<float> tag;
  const int64_t pitch = a.row_stride;
  for (int64_t column = 0; column < out.columns; column += vectors * lanes<float>) {
    Vector<float> sums[Rows][vectors];
#pragma GCC unroll 24
    for (int i = 0; i < Rows * vectors; ++i)
      sums[i / vectors][i % vectors] = hn::Set(tag, bias != nullptr ? bias[i / vectors] : 0.0F);
    for (int64_t k = 0; k < a.columns; ++k) {
      const float* const source = b + column + shifts[k];
      Vector<float> row[vectors];
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) row[j] = hn::LoadU(tag, source + j * lanes<float>);
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) {
        const Vector<float> factor = hn::Set(tag, a.data[i * pitch + k]);
#pragma GCC unroll 4
        for (int j = 0; j < vectors; ++j) sums[i][j] = hn::MulAdd(factor, row[j], sums[i][j]);
      }
    }
    float* const target = out.data + column;
    const int64_t out_pitch = out.row_stride;
#pragma GCC unroll 24
    for (int i = 0; i < Rows * vectors; ++i)
      hn::StoreU(sums[i / vectors][i % vectors], tag,
                 target + i / vectors * out_pitch + i % vectors * lanes<float>);
  }
}

void multiply(const Matrix<float>& out, const Matrix<float>& a, const float* b, const int64_t* shifts,
              const float* bias) {
  static constexpr decltype(&multiply) strips[tile_rows] = {multiply_strip<1>, multiply_strip<2>,
                                                            multiply_strip<3>, multiply_strip<4>,
                                                            multiply_strip<5>, multiply_strip<6>};
  // Several strips take turns with the same columns, which then stay in the first-level cache.
  const int64_t width = out.rows > tile_rows ? ShiftedLoops::column_unit : out.columns;
  for (int64_t column = 0; column < out.columns; column += width) {
    for (int64_t row = 0, rows = 0; row < out.rows; row += rows) {
      rows = next_height(out.rows - row, tile_rows);
      strips[rows - 1](out.some_rows(row, rows).some_columns(column, width), a.some_rows(row, rows),
                       b + column, shifts, bias != nullptr ? bias + row : nullptr);
    }
  }
}

const ShiftedLoops* target_shifted_loops() {
  static constexpr ShiftedLoops loops{multiply};
  return &loops;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_shifted_loops);

const ShiftedLoops& shifted_loops() { return *HWY_DYNAMIC_DISPATCH(target_shifted_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
