#include "kernels/cpu/depthwise_loops.h"

#include <algorithm>

// Sums are kept in arrays of vectors, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/depthwise_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

#include "kernels/cpu/epilogue.inc"

constexpr int max_pixels = DepthwiseTile::max_pixels;

template <int Taps, int Stride>
constexpr int line_pixels = (max_pixels - 1) * Stride + Taps;

/// Each pixel of a line is loaded once, for all the taps that meet it.
template <int Taps, int Stride, class Lanes>
HWY_INLINE void add_line(Floats (&sums)[max_pixels], const float* const* line, int64_t channel,
                         const float* weights, int64_t pitch, Lanes lanes) {
  Floats factors[Taps];
#pragma GCC unroll 7
  for (int tap = 0; tap < Taps; ++tap) factors[tap] = lanes.load(weights + tap * pitch);
#pragma GCC unroll 24
  for (int i = 0; i < line_pixels<Taps, Stride>; ++i) {
    const Floats x = lanes.load(line[i] + channel);
#pragma GCC unroll 7
    for (int tap = 0; tap < Taps; ++tap) {
      const int pixel = (i - tap) / Stride;
      if (i >= tap && (i - tap) % Stride == 0 && pixel < max_pixels)
        sums[pixel] = hn::MulAdd(x, factors[tap], sums[pixel]);
    }
  }
}

/// One vector of channels.
template <int Taps, int Stride, class Lanes>
HWY_INLINE void convolve_channels(const DepthwiseTile& tile, int64_t channel, Lanes lanes) {
  const Epilogue& epilogue = tile.epilogue;
  const int64_t pitch = tile.pitch;
  Floats sums[max_pixels];
  const Floats bias = epilogue.bias != nullptr ? lanes.load(epilogue.bias + channel) : hn::Zero(FloatTag());
#pragma GCC unroll 8
  for (Floats& sum : sums) sum = bias;
  const float* weights = tile.weights + channel;
  const int64_t pieces = Taps == 1 ? tile.pieces : 1;
  for (int64_t row = 0; row < tile.rows; ++row) {
    for (int64_t piece = 0; piece < pieces; ++piece, weights += Taps * pitch) {
      const float* const* const line = tile.lines + row * tile.row_stride + piece * line_pixels<Taps, Stride>;
      add_line<Taps, Stride>(sums, line, channel, weights, pitch, lanes);
    }
  }
  const Floats min = hn::Set(FloatTag(), epilogue.min);
  const Floats max = hn::Set(FloatTag(), epilogue.max);
  const bool swishes = epilogue.hardswish;
  const float* const residual = epilogue.residual;
  float* const out = tile.out;
  const int64_t pixels = tile.pixels;
  const int64_t out_pitch = tile.out_pitch;
#pragma GCC unroll 8
  for (int i = 0; i < max_pixels; ++i) {
    if (i == pixels) break;
    const int64_t offset = i * out_pitch + channel;
    if (residual != nullptr) sums[i] = hn::Add(sums[i], lanes.load(residual + offset));
    lanes.store(out + offset, swishes ? hardswish(sums[i]) : clamped(sums[i], min, max));
  }
}

template <int Taps, int Stride>
void convolve_tile(const DepthwiseTile& tile) {
  int64_t channel = tile.first_channel;
  for (; channel + float_lanes <= tile.end_channel; channel += float_lanes)
    convolve_channels<Taps, Stride>(tile, channel, AllLanes());
  if (float_lanes > 1 && channel < tile.end_channel)
    convolve_channels<Taps, Stride>(tile, channel, FirstLanes{tile.end_channel - channel});
}

template <int Taps, int Stride>
constexpr DepthwiseLoop loop_of{convolve_tile<Taps, Stride>, Taps, line_pixels<Taps, Stride>};

DepthwiseLoop forward(int64_t kernel, int64_t stride, int64_t dilation) {
  if constexpr (float_lanes > 1) {
    const DepthwiseLoop adjacent[] = {loop_of<2, 1>, loop_of<3, 1>, loop_of<5, 1>,
                                      loop_of<7, 1>, loop_of<3, 2>, loop_of<5, 2>};
    for (const DepthwiseLoop& loop : adjacent) {
      if (dilation == 1 && loop.taps == kernel && loop.line_pixels == (max_pixels - 1) * stride + kernel)
        return loop;
    }
  }
  return loop_of<1, 1>;
}

void correlate(const DepthwiseTap& tap) {
  for (int64_t channel = 0; channel < DepthwiseTap::channels; channel += float_lanes) {
    Floats total = hn::Zero(FloatTag());
    for (int64_t row = 0; row < tap.rows; ++row) {
      const float* const image = tap.image + row * tap.image_row_step + channel;
      const float* const map = tap.map + row * tap.map_row_step + channel;
      const auto add = [&](Floats& sum, int64_t i) HWY_ATTR {
        sum = hn::MulAdd(AllLanes::load(image + i * tap.image_column_step),
                         AllLanes::load(map + i * tap.map_column_step), sum);
      };
      // Four sums take turns, so that no step waits for the one before.
      Floats sums[4];
#pragma GCC unroll 4
      for (Floats& sum : sums) sum = hn::Zero(FloatTag());
      int64_t i = 0;
      for (; i + 4 <= tap.columns; i += 4) {
#pragma GCC unroll 4
        for (int j = 0; j < 4; ++j) add(sums[j], i + j);
      }
      for (; i < tap.columns; ++i) add(sums[0], i);
      total = total + ((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
    AllLanes::store(tap.weights + channel, total + AllLanes::load(tap.weights + channel));
  }
}

const DepthwiseLoops* target_depthwise_loops() {
  static constexpr DepthwiseLoops loops{forward, correlate};
  return &loops;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_depthwise_loops);

const DepthwiseLoops& depthwise_loops() { return *HWY_DYNAMIC_DISPATCH(target_depthwise_loops)(); }

}  // namespace opyard::kernels::cpu
#endif
