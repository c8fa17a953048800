#pragma once

// Moving float32 images between the contiguous and the channels-last layout.

#include <cstdint>

#include "kernels/cpu/workspace.h"
#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

/// The elements of a dense tensor of images or of kernels.
struct DenseFloats {
  float* data;
  bool channels_last;  ///< Otherwise it is contiguous.
};

/// Transposes each of `count` dense matrices of that size. It may use threads.
void transpose_each(float* to, float* from, std::int64_t count, std::int64_t rows, std::int64_t columns);

/// The input of a convolution, channels-last, with `margin` pixels of zeros before and after each row. It is
/// a copy, which `room` then holds, unless it already is so.
float* channels_last_input(const Convolution& sizes, DenseFloats input, Workspace& room,
                           std::int64_t margin = 0);

}  // namespace opyard::kernels::cpu
