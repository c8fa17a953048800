#pragma once

// The loops of a float32 depthwise convolution. Lanes hold adjacent channels of a pixel.

#include <cstdint>

#include "kernels/cpu/epilogue.h"

namespace opyard::kernels::cpu {

/// Adjacent pixels of one row of the result. A row of the kernel is cut into pieces of adjacent taps, and a
/// line is the pixels of the input that one piece meets.
struct DepthwiseTile {
  static constexpr std::int64_t max_pixels = 8;

  float* out;
  std::int64_t pixels;
  std::int64_t out_pitch;  ///< Between its pixels.
  std::int64_t pitch;      ///< Between the taps of `weights`.
  std::int64_t first_channel;
  std::int64_t end_channel;
  const float* const* lines;  ///< For each row of the kernel and each piece, a pointer for each pixel.
  std::int64_t rows;          ///< Of the kernel, without those in the padding.
  std::int64_t row_stride;    ///< In `lines`.
  std::int64_t pieces;
  const float* weights;
  Epilogue epilogue;  ///< Its activation is left to the caller.
};

struct DepthwiseLoop {
  void (*run)(const DepthwiseTile& tile);
  std::int64_t taps;  ///< In a piece.
  std::int64_t line_pixels;
};

/// The pixels of an image that one tap of the kernel meets, and the pixels of the map that they give. The
/// loops take `channels` elements of each, and the steps count elements.
struct DepthwiseTap {
  static constexpr std::int64_t channels = 16;

  float* image;
  float* map;
  float* weights;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t image_row_step;
  std::int64_t image_column_step;
  std::int64_t map_row_step;
  std::int64_t map_column_step;
};

struct DepthwiseLoops {
  /// The loop for a kernel of that width. If a piece has one tap, its line has only the pixels that the tap
  /// meets. Otherwise it is a whole row of the kernel, and they are adjacent.
  DepthwiseLoop (*forward)(std::int64_t kernel, std::int64_t stride, std::int64_t dilation);
  /// Adds the sum of the image times the map to the weights.
  void (*correlate)(const DepthwiseTap& tap);
};

/// Those compiled for the widest vectors that this CPU has.
const DepthwiseLoops& depthwise_loops();

}  // namespace opyard::kernels::cpu
