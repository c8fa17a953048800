#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

#include "kernels/cpu/staging.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {

/// Images with elements, as planes of rows of pixels with no gaps, so that one loop serves both formats. A
/// channels-last image is one plane whose pixels hold every channel, and any other has a plane per channel.
/// The result of `make_images` lies in the same way.
struct Planes {
  Planes(const Tensor& images, ScalarType dtype) : Planes(images, dtype, apparent_format(images)) {}

  Tensor tensor;  ///< The elements, in the dtype that was asked for.
  std::int64_t height;
  std::int64_t width;
  std::int64_t depth;  ///< The elements in a pixel.
  std::int64_t count;

 private:
  Planes(const Tensor& images, ScalarType dtype, MemoryFormat format)
      : tensor(staged_input(images, dtype, format)),
        height(images.size(-2)),
        width(images.size(-1)),
        depth(format == MemoryFormat::ChannelsLast ? images.size(1) : 1),
        count(images.numel() / (height * width * depth)) {}
};

}  // namespace opyard::kernels::cpu
