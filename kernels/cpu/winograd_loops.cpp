#include "kernels/cpu/winograd_loops.h"

#include <algorithm>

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

#include "kernels/cpu/epilogue.inc"

using Tag = FloatTag;
using Vector = Floats;
constexpr std::int64_t lanes = float_lanes;
static_assert(lanes <= WinogradLoops::max_lanes);

// Each transform is one of these along the rows, and then along the columns.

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

/// Finishes the transform of a tile whose rows are done.
HWY_INLINE void store_input_tile(const Line<4> (&lines)[4], float* out, std::int64_t plane) {
#pragma GCC unroll 4
  for (int j = 0; j < 4; ++j)
    store(input_line(lines[0].at[j], lines[1].at[j], lines[2].at[j], lines[3].at[j]), out + j * plane,
          4 * plane);
}

/// The two rows of results of a tile.
HWY_INLINE void load_output_tile(Line<2> (&rows)[2], const float* products, std::int64_t plane) {
  Line<2> lines[4];
#pragma GCC unroll 4
  for (int j = 0; j < 4; ++j) {
    const float* const column = products + j * plane;
    lines[j] = output_line(hn::LoadU(Tag(), column), hn::LoadU(Tag(), column + 4 * plane),
                           hn::LoadU(Tag(), column + 8 * plane), hn::LoadU(Tag(), column + 12 * plane));
  }
#pragma GCC unroll 2
  for (int i = 0; i < 2; ++i)
    rows[i] = output_line(lines[0].at[i], lines[1].at[i], lines[2].at[i], lines[3].at[i]);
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
    store_input_tile(lines, out + first, plane);
  }
}

bool transform_outputs(float* rows, std::int64_t pitch, const float* products, std::int64_t plane,
                       std::int64_t count, float bias) {
  const Vector shift = hn::Set(Tag(), bias);
  Vector total = hn::Zero(Tag());
  for (std::int64_t first = 0; first < count; first += lanes) {
    Line<2> tile[2];
    load_output_tile(tile, products + first, plane);
#pragma GCC unroll 2
    for (int i = 0; i < 2; ++i) {
      const Line<2> row = tile[i];
      hn::StoreInterleaved2(row.at[0] + shift, row.at[1] + shift, Tag(), rows + i * pitch + 2 * first);
      total = total + hn::IfThenElseZero(hn::FirstN(Tag(), count - first), row.at[0] + row.at[1]);
    }
  }
  return hn::AllTrue(Tag(), hn::IsFinite(total));
}

void transform_kernel_channels(float* out, std::int64_t plane, const float* taps, std::int64_t tap_stride,
                               std::int64_t count) {
  for (std::int64_t first = 0; first < count; first += lanes) {
    Line<4> lines[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; ++i) {
      const float* const row = taps + 3 * i * tap_stride + first;
      lines[i] = kernel_line(AllLanes::load(row), AllLanes::load(row + tap_stride),
                             AllLanes::load(row + 2 * tap_stride));
    }
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j)
      store(kernel_line(lines[0].at[j], lines[1].at[j], lines[2].at[j]), out + j * plane + first, 4 * plane);
  }
}

/// Calls `body(first, place)` for each vector of `count` channels.
template <class Body>
HWY_INLINE void for_each_vector(std::int64_t count, const Body& body) {
  std::int64_t first = 0;
  for (; first + lanes <= count; first += lanes) body(first, AllLanes());
  if (lanes > 1 && first < count) body(first, FirstLanes{count - first});
}

HWY_FLATTEN void transform_input_channels(float* out, std::int64_t plane, const float* const* pixels,
                                          std::int64_t count) {
  for_each_vector(count, [=](std::int64_t first, auto place) HWY_ATTR {
    Line<4> lines[4];
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < 4; ++i) {
      const float* const* const row = pixels + 4 * i;
      lines[i] = input_line(place.load(row[0] + first), place.load(row[1] + first),
                            place.load(row[2] + first), place.load(row[3] + first));
    }
    store_input_tile(lines, out + first, plane);
  });
}

HWY_FLATTEN bool transform_output_channels(const Matrix<float>& given, const float* products,
                                           std::int64_t plane, std::int64_t count, const Epilogue& epilogue) {
  const Matrix<float> pixels = given;
  const Vector min = hn::Set(Tag(), epilogue.min);
  const Vector max = hn::Set(Tag(), epilogue.max);
  const bool swishes = epilogue.hardswish;
  const float* const bias = epilogue.bias;
  const float* const residual = epilogue.residual;
  Vector total = hn::Zero(Tag());
  for_each_vector(count, [&](std::int64_t first, auto place) HWY_ATTR {
    Line<2> tile[2];
    load_output_tile(tile, products + first, plane);
    const Vector sum = (tile[0].at[0] + tile[0].at[1]) + (tile[1].at[0] + tile[1].at[1]);
    total = total + hn::IfThenElseZero(hn::FirstN(Tag(), std::min(count - first, lanes)), sum);
    const Vector shift = bias != nullptr ? AllLanes::load(bias + first) : hn::Zero(Tag());
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      if (i / 2 >= pixels.rows || i % 2 >= pixels.columns) continue;
      const std::int64_t offset = i / 2 * pixels.row_stride + i % 2 * pixels.column_stride + first;
      Vector value = tile[i / 2].at[i % 2] + shift;
      if (residual != nullptr) value = value + place.load(residual + offset);
      place.store(pixels.data + offset, swishes ? hardswish(value) : clamped(value, min, max));
    }
  });
  return hn::AllTrue(Tag(), hn::IsFinite(total));
}

const WinogradLoops* target_winograd_loops() {
  static constexpr WinogradLoops loops{transform_kernels,        transform_inputs,
                                       transform_outputs,        transform_kernel_channels,
                                       transform_input_channels, transform_output_channels};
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
