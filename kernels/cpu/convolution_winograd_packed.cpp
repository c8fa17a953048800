// A channels-last 3x3 convolution as 16 products, of transformed tiles of the input and packed, transformed
// kernels. Those of a block of output channels lie together, so the weights are read as one stream.

#include <algorithm>
#include <atomic>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/product_parts.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/winograd_loops.h"

namespace opyard::kernels::cpu {
namespace {
namespace packed_winograd {

using std::int64_t;

constexpr int64_t block_columns = PackedShape::block_columns;
/// So many tiles share each pass over the weights. More would push their transforms out of the cache.
constexpr int64_t max_block_tiles = 54;

int64_t size(const PackedLoops& loops, const Convolution& sizes) {
  return 16 * loops.size({1, sizes.inputs, sizes.outputs});
}

void pack(const PackedLoops& loops, const Convolution& sizes, float* to, DenseFloats weights) {
  const int64_t inputs = sizes.inputs;
  const int64_t plane = odd_cache_lines(inputs * block_columns);
  parallel_for_each((sizes.outputs - 1) / block_columns + 1, 16 * plane, [&](int64_t block) {
    const int64_t column = block * block_columns;
    const PackedShape shape{1, inputs, std::min(block_columns, sizes.outputs - column)};
    const Workspace room(25 * plane, sizeof(float));
    auto* const transformed = room.data<float>();
    float* const kernels = transformed + 16 * plane;
    if (shape.columns < block_columns) std::fill_n(kernels, 9 * plane, 0.0F);
    rearranging_loops().copy({kernels, 9 * inputs, shape.columns, block_columns},
                             {weights.data + column * 9 * inputs, 9 * inputs, shape.columns, 1, 9 * inputs});
    const int64_t tap_stride = (weights.channels_last ? inputs : 1) * block_columns;
    const int64_t input_stride = (weights.channels_last ? 1 : 9) * block_columns;
    const WinogradLoops& transforms = winograd_loops();
    for (int64_t input = 0; input < inputs; ++input) {
      transforms.kernel_channels(transformed + input * block_columns, plane, kernels + input * input_stride,
                                 tap_stride, block_columns);
    }
    for (int64_t i = 0; i < 16; ++i) {
      loops.pack(to + 16 * column * inputs + i * loops.size(shape), shape,
                 {transformed + i * plane, inputs, shape.columns, block_columns}, 0);
    }
  });
}

/// The tiles and output channels of one thread.
class Part {
 public:
  Part(const PackedConvolution& call, const float* input, const ProductPart& part)
      : call_(call),
        height_(call.sizes.axes[1]),
        width_(call.sizes.axes[2]),
        input_(input),
        part_(part),
        block_tiles_(even_row_block(part.rows, max_block_tiles)),
        pitch_(whole_cache_lines(call.sizes.inputs * sizeof(float)) / sizeof(float)),
        input_plane_(odd_cache_lines(block_tiles_ * pitch_)),
        product_plane_(odd_cache_lines(block_tiles_ * block_columns)),
        room_(16 * (input_plane_ + product_plane_) + pitch_, sizeof(float)),
        inputs_(room_.data<float>()),
        products_(inputs_ + 16 * input_plane_),
        zeros_(products_ + 16 * product_plane_) {
    std::fill_n(zeros_, pitch_, 0.0F);
  }

  bool run() const {
    const float* starts[max_block_tiles];
    for (int64_t i = 0; i < block_tiles_; ++i) starts[i] = inputs_ + i * pitch_;
    const int64_t depth = call_.sizes.inputs;
    const int64_t end_column = part_.column + part_.columns;
    const float* const end = call_.weights + 16 * call_.loops.size({1, depth, end_column});
    for (int64_t first = part_.row; first < part_.row + part_.rows; first += block_tiles_) {
      const int64_t tiles = std::min(block_tiles_, part_.row + part_.rows - first);
      transform_inputs(first, tiles);
      const float* weights = call_.weights + 16 * depth * part_.column;
      for (int64_t column = part_.column; column < end_column; column += block_columns) {
        const PackedShape shape{1, depth, std::min(block_columns, end_column - column)};
        for (int64_t i = 0; i < 16; ++i, weights += call_.loops.size(shape)) {
          call_.loops.multiply({{products_ + i * product_plane_, tiles, shape.columns, block_columns},
                                starts,
                                i * input_plane_,
                                shape,
                                weights,
                                end});
        }
        if (!transform_outputs(first, tiles, column, shape.columns)) return false;
      }
    }
    return true;
  }

 private:
  /// Calls `visit(index, sample, y, x)` with the first pixel of the result of each tile.
  template <class Visit>
  void for_each_tile(int64_t first, int64_t tiles, const Visit& visit) const {
    const int64_t across = (width_.output + 1) / 2;
    const int64_t down = (height_.output + 1) / 2;
    int64_t x = first % across * 2;
    int64_t y = first / across % down * 2;
    int64_t sample = first / across / down;
    for (int64_t index = 0; index < tiles; ++index) {
      visit(index, sample, y, x);
      x += 2;
      if (x < width_.output) continue;
      x = 0;
      y += 2;
      if (y < height_.output) continue;
      y = 0;
      ++sample;
    }
  }

  void transform_inputs(int64_t first, int64_t tiles) const {
    const int64_t channels = call_.sizes.inputs;
    for_each_tile(first, tiles, [&](int64_t index, int64_t sample, int64_t y, int64_t x) {
      const float* pixels[16];
      const int64_t top = y - height_.padding;
      const int64_t left = x - width_.padding;
      for (int64_t i = 0; i < 4; ++i) {
        const int64_t row = ((sample * height_.input + top + i) * width_.input + left) * channels;
#pragma GCC unroll 4
        for (int64_t j = 0; j < 4; ++j)
          pixels[4 * i + j] =
              height_.holds(top + i) && width_.holds(left + j) ? input_ + (row + j * channels) : zeros_;
      }
      loops_.input_channels(inputs_ + index * pitch_, input_plane_, pixels, channels);
    });
  }

  bool transform_outputs(int64_t first, int64_t tiles, int64_t column, int64_t columns) const {
    const int64_t channels = call_.sizes.outputs;
    bool is_finite = true;
    for_each_tile(first, tiles, [&](int64_t index, int64_t sample, int64_t y, int64_t x) {
      const int64_t offset = ((sample * height_.output + y) * width_.output + x) * channels + column;
      const Matrix<float> pixels{call_.out + offset, std::min<int64_t>(height_.output - y, 2),
                                 std::min<int64_t>(width_.output - x, 2), width_.output * channels, channels};
      is_finite &= loops_.output_channels(pixels, products_ + index * block_columns, product_plane_, columns,
                                          call_.epilogue.from(offset, column));
      for (int64_t i = 0; i < pixels.rows; ++i)
        call_.epilogue.activate({&pixels.at(i, 0), pixels.columns, columns, channels});
    });
    return is_finite;
  }

  const WinogradLoops& loops_ = winograd_loops();
  const PackedConvolution& call_;
  ConvolutionAxis height_;
  ConvolutionAxis width_;
  const float* input_;
  ProductPart part_;
  int64_t block_tiles_;
  int64_t pitch_;  ///< Between the tiles of a plane of `inputs_`.
  int64_t input_plane_;
  int64_t product_plane_;
  Workspace room_;
  float* inputs_;
  float* products_;
  float* zeros_;
};

bool run(const PackedConvolution& call) {
  const Convolution& sizes = call.sizes;
  Workspace copy;
  const float* const input = channels_last_input(sizes, call.input, copy);
  std::atomic<bool> is_finite = true;
  share_packed_product(winograd_tiles(sizes), sizes.outputs, 16 * sizes.inputs, block_columns,
                       [&](const ProductPart& part) {
                         if (!Part(call, input, part).run()) is_finite = false;
                       });
  return is_finite;
}

}  // namespace packed_winograd
}  // namespace

constexpr PackedMethod winograd_method{packed_winograd::size, packed_winograd::pack, packed_winograd::run};

}  // namespace opyard::kernels::cpu
