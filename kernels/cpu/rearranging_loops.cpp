#include "kernels/cpu/rearranging_loops.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/epilogue.h"
#include "kernels/cpu/transposition.h"

// Squares are kept in arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rearranging_loops.cpp"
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

void copy_rows(const Matrix<float> to, const Matrix<float> from) {
  const int64_t whole = to.columns - to.columns % float_lanes;
  const FirstLanes rest{to.columns - whole};
  for (int64_t i = 0; i < to.rows; ++i) {
    float* const target = to.data + i * to.row_stride;
    const float* const source = from.data + i * from.row_stride;
    for (int64_t j = 0; j < whole; j += float_lanes) AllLanes::store(target + j, AllLanes::load(source + j));
    if (rest.count > 0) rest.store(target + whole, rest.load(source + whole));
  }
}

/// Transposes three dense columns, such as the planes of a colour image, to dense rows. Returns how many.
int64_t interleave_three(const Matrix<float> to, const Matrix<float> from) {
  int64_t done = 0;
  for (; done + float_lanes <= to.rows; done += float_lanes) {
    hn::StoreInterleaved3(AllLanes::load(&from.at(done, 0)), AllLanes::load(&from.at(done, 1)),
                          AllLanes::load(&from.at(done, 2)), FloatTag(), to.data + 3 * done);
  }
  return done;
}

void copy(const Matrix<float>& to, const Matrix<float>& from) {
  if (from.column_stride == 1) {
    copy_rows(to, from);
    return;
  }
  if (to.columns < float_lanes || to.rows < 4) {
    const int64_t done = to.columns == 3 && to.row_stride == 3 ? interleave_three(to, from) : 0;
    if (done < to.rows)
      transpose(&to.at(done, 0), to.row_stride, &from.at(done, 0), from.column_stride, to.columns,
                to.rows - done, sizeof(float));
    return;
  }
  // In bands, so that the rows of `to` stay in the cache until they are complete.
  constexpr int64_t band = 64;
  for (int64_t row = 0; row < to.rows; row += band) {
    const int64_t rows = std::min(band, to.rows - row);
    for (int64_t column = 0; column < to.columns; column += float_lanes) {
      const int64_t first = std::min(column, to.columns - float_lanes);  // The last may overlap.
      transpose_columns(to.some_rows(row, rows).some_columns(first, float_lanes),
                        from.some_rows(row, rows).some_columns(first, float_lanes));
    }
  }
}

void scatter(const Matrix<float>& given, float* const* starts, int64_t shift, int64_t length,
             const float* skipped) {
  const Matrix<float> from = given;
  const int64_t whole = length - length % float_lanes;
  for (int64_t row = 0; row < from.rows; ++row) {
    const float* source = from.data + row * from.row_stride;
    for (int64_t done = 0, next = row; done < from.columns;
         done += length, source += length, next += from.rows) {
      if (starts[next] == skipped) continue;
      float* const target = starts[next] + shift;
      for (int64_t i = 0; i < whole; i += float_lanes)
        AllLanes::store(target + i, AllLanes::load(target + i) + AllLanes::load(source + i));
      // The next run often starts here, and a load would wait for a masked store.
      for (int64_t i = whole; i < length; ++i) target[i] += source[i];
    }
  }
}

const RearrangingLoops* target_rearranging_loops() {
  static constexpr RearrangingLoops loops{copy, scatter};
  return &loops;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_rearranging_loops);

const RearrangingLoops& rearranging_loops() { return *HWY_DYNAMIC_DISPATCH(target_rearranging_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
