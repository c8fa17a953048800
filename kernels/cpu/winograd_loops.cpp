#include "kernels/cpu/winograd_loops.h"

// Tiles are kept in arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/winograd_loops.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, WinogradLoops::max_lanes>;
using Vector = hn::Vec<Tag>;
constexpr std::int64_t lanes = hn::MaxLanes(Tag());

// Each transform is one of these along the rows, and then along the columns. Lanes hold different tiles.

template <int Count>
struct Line {
  Vector at[Count];
};

HWY_INLINE Line<4> kernel_line(Vector a, Vector b, Vector c) {
  const Vector half = hn::Set(Tag(), 0.5F);
  return {{a, (a + c + b) * half, (a + c - b) * half, c}};
}

HWY_INLINE Line<4> input_line(Vector a, Vector b, Vector c, Vector d) {
  return {{a - c, b + c, c - b, b - d}};
}

HWY_INLINE Line<2> output_line(Vector a, Vector b, Vector c, Vector d) { return {{a + b + c, b - c - d}}; }

HWY_INLINE void store(const Line<4>& line, float* out, std::int64_t step) {
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) hn::StoreU(line.at[i], Tag(), out + i * step);
}

void transform_kernels(float* out, std::int64_t plane, const float* weights, std::int64_t count,
                       const float* ahead) {
  for (std::int64_t first = 0; first < count; first += lanes) {
#pragma GCC unroll 9
    for (std::int64_t i = 0; i < 9 * lanes; i += 16) hwy::Prefetch(ahead + 9 * first + i);
    // Taking every third element gives the kernels' rows, and doing so again their columns.
    HWY_ALIGN float rows[4][3 * lanes];
    Vector a;
    Vector b;
    Vector c;
#pragma GCC unroll 3
    for (int i = 0; i < 3; ++i) {
      hn::LoadInterleaved3(Tag(), weights + 9 * first + 3 * i * lanes, a, b, c);
      store(kernel_line(a, b, c), rows[0] + i * lanes, 3 * lanes);
    }
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      hn::LoadInterleaved3(Tag(), rows[j], a, b, c);
      store(kernel_line(a, b, c), out + j * plane + first, 4 * plane);
    }
  }
}

void transform_inputs(float* out, std::int64_t plane, const float* rows, std::int64_t pitch,
                      std::int64_t count) {
  for (std::int64_t first = 0; first < count; first += lanes) {
    Line<4> lines[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      Line<4> row;
      hn::LoadInterleaved2(Tag(), rows + i * pitch + 2 * first, row.at[0], row.at[1]);
      hn::LoadInterleaved2(Tag(), rows + i * pitch + 2 * first + 2, row.at[2], row.at[3]);
      lines[i] = input_line(row.at[0], row.at[1], row.at[2], row.at[3]);
    }
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      store(input_line(lines[0].at[j], lines[1].at[j], lines[2].at[j], lines[3].at[j]),
            out + j * plane + first, 4 * plane);
    }
  }
}

bool transform_outputs(float* rows, std::int64_t pitch, const float* products, std::int64_t plane,
                       std::int64_t count, float bias) {
  const Vector shift = hn::Set(Tag(), bias);
  Vector total = hn::Zero(Tag());
  for (std::int64_t first = 0; first < count; first += lanes) {
    Line<2> lines[4];
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      const float* const column = products + j * plane + first;
      lines[j] = output_line(hn::LoadU(Tag(), column), hn::LoadU(Tag(), column + 4 * plane),
                             hn::LoadU(Tag(), column + 8 * plane), hn::LoadU(Tag(), column + 12 * plane));
    }
#pragma GCC unroll 2
    for (int i = 0; i < 2; ++i) {
      const Line<2> row = output_line(lines[0].at[i], lines[1].at[i], lines[2].at[i], lines[3].at[i]);
      hn::StoreInterleaved2(row.at[0] + shift, row.at[1] + shift, Tag(), rows + i * pitch + 2 * first);
      total = total + hn::IfThenElseZero(hn::FirstN(Tag(), count - first), row.at[0] + row.at[1]);
    }
  }
  return hn::AllTrue(Tag(), hn::IsFinite(total));
}

const WinogradLoops* target_winograd_loops() {
  static constexpr WinogradLoops loops{transform_kernels, transform_inputs, transform_outputs};
  return &loops;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_winograd_loops);

const WinogradLoops& winograd_loops() { return *HWY_DYNAMIC_DISPATCH(target_winograd_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
