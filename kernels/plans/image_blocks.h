#pragma once

// The plans of moving the pixels of images between their channels and their spatial dimensions.

#include <array>
#include <cstdint>
#include <vector>

#include <opyard/kernel/tensor_spec.h>

#include "kernels/plans/convolution.h"

namespace opyard::kernels {

/// The result is the input with its elements in another order. Both can be viewed with more dimensions, so
/// that one view is a permutation of the other.
struct ShufflePlan {
  Dims input_view;
  Dims order;  ///< Which dimension of that each of the result's view is.
  TensorSpec result;
};

ShufflePlan plan_pixel_shuffle(const Tensor& self, std::int64_t upscale_factor);
ShufflePlan plan_pixel_unshuffle(const Tensor& self, std::int64_t downscale_factor);
ShufflePlan plan_channel_shuffle(const Tensor& self, std::int64_t groups);

struct BlocksPlan {
  bool folds;  ///< Whether it is `col2im`, and not `im2col`.
  /// Down and across. The `input` of each is the size of the image, and its `output` the number of blocks.
  std::array<ConvolutionAxis, 2> axes;
  TensorSpec result;
};

/// Along one axis, pairs of an element of the kernel and a block that lie in the image, and not its padding.
/// Only one of the two goes on from pair to pair, so no pixel comes twice.
struct BlockRun {
  std::int64_t pixel;
  std::int64_t element;
  std::int64_t block;
  std::int64_t count;
};

/// The fewest runs that cover an axis, one for each element of the kernel or one for each block.
struct BlockRuns {
  explicit BlockRuns(const ConvolutionAxis& axis);

  bool follows_blocks;
  std::int64_t step;  ///< In the image.
  std::vector<BlockRun> runs;
};

BlocksPlan plan_im2col(const Tensor& self, IntList kernel_size, IntList dilation, IntList padding,
                       IntList stride);
BlocksPlan plan_col2im(const Tensor& self, IntList output_size, IntList kernel_size, IntList dilation,
                       IntList padding, IntList stride);

}  // namespace opyard::kernels
