#pragma once

// The transforms of Winograd's F(2x2, 3x3), which gives a 2x2 tile of a 3x3 convolution from 16 products
// where the plain way takes 36. A transformed kernel or tile has one element in each of 16 planes, `plane`
// apart.

#include <cstdint>

#include "kernels/cpu/epilogue.h"
#include "kernels/cpu/matrix.h"

namespace opyard::kernels::cpu {

struct WinogradLoops {
  /// The lanes of the widest vector. A loop over tiles takes whole vectors, so it reads and writes up to this
  /// many tiles past the last.
  static constexpr std::int64_t max_lanes = 16;

  /// Transforms adjacent kernels of 9 elements. `count` is a multiple of `max_lanes`. It prefetches as many
  /// from `ahead`: among its stores to 16 planes, the hardware does not.
  void (*kernels)(float* out, std::int64_t plane, const float* weights, std::int64_t count,
                  const float* ahead);
  /// Transforms a line of 4x4 tiles, which start at every other column of four rows that lie `pitch` apart.
  void (*inputs)(float* out, std::int64_t plane, const float* rows, std::int64_t pitch, std::int64_t count);
  /// Turns a line of products into two rows of results, plus `bias`. Returns whether all are finite.
  bool (*outputs)(float* rows, std::int64_t pitch, const float* products, std::int64_t plane,
                  std::int64_t count, float bias);

  // In these, for channels-last tensors, lanes hold adjacent channels. Planes have room for whole vectors.

  /// Transforms one kernel for each of `count` channels, which is a multiple of `max_lanes`.
  void (*kernel_channels)(float* out, std::int64_t plane, const float* taps, std::int64_t tap_stride,
                          std::int64_t count);
  /// Transforms the 16 pixels of a tile.
  void (*input_channels)(float* out, std::int64_t plane, const float* const* pixels, std::int64_t count);
  /// Turns the products of a tile into up to 2x2 `pixels`, and applies all of `epilogue` but its activation.
  /// Returns whether all sums are finite.
  bool (*output_channels)(const Matrix<float>& pixels, const float* products, std::int64_t plane,
                          std::int64_t count, const Epilogue& epilogue);
};

/// Those compiled for the widest vectors that this CPU has.
const WinogradLoops& winograd_loops();

}  // namespace opyard::kernels::cpu
