#pragma once

// Which way of convolving is the quickest. docs/convolution.md describes each.

#include <cstdint>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

enum class ConvolutionWay : std::uint8_t {
  Unfolded,
  Winograd,
  Shifted,
  AcrossSamples,
  Packed,
  Windowed,
  Depthwise
};

struct ConvolutionChoice {
  ConvolutionWay way;
  MemoryFormat format;  ///< In which it takes the tensors.
  bool channels_last;   ///< Also where the two formats are the same.
};

/// For tensors that are best taken in the `preferred` format, and computed in `dtype`.
ConvolutionChoice choose_for_result(const Convolution& sizes, ScalarType dtype, MemoryFormat preferred);

/// Likewise for the gradient of the weights of one that is not transposed. The way is Unfolded, Windowed or
/// Depthwise.
ConvolutionChoice choose_for_weights(const Convolution& sizes, ScalarType dtype, MemoryFormat preferred);

}  // namespace opyard::kernels::cpu
