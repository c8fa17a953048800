// A convolution as a product for each group, with a row for each pixel of the result. A row has a run for
// each pixel of its window, which points into the input or, in the padding, to zeros.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/product_parts.h"

namespace opyard::kernels::cpu {
namespace {
namespace direct {

using std::int64_t;

constexpr int64_t block_columns = PackedShape::block_columns;
/// So many rows share each pass over the weights, unless they would need more pointers than this.
constexpr int64_t max_block_rows = 384;
constexpr int64_t max_block_pointers = 8192;

/// With few channels, a whole row of the window is one run. The padding at the sides must then be in memory.
bool joins_pixels(const Convolution& sizes) {
  const ConvolutionAxis& width = sizes.axes[2];
  return sizes.groups == 1 && sizes.inputs < 16 && width.kernel > 1 && width.dilation == 1 &&
         width.padding < width.kernel;
}

PackedShape shape_of(const Convolution& sizes) {
  const int64_t joined = joins_pixels(sizes) ? sizes.axes[2].kernel : 1;
  return {sizes.volume(&ConvolutionAxis::kernel) / joined, joined * sizes.inputs, sizes.outputs};
}

int64_t size(const PackedLoops& loops, const Convolution& sizes) {
  return sizes.groups * loops.size(shape_of(sizes));
}

void pack(const PackedLoops& loops, const Convolution& sizes, float* to, DenseFloats weights) {
  const PackedShape shape = shape_of(sizes);
  const int64_t depth = shape.depth();
  const int64_t taps = depth / sizes.inputs;
  const int64_t blocks = (sizes.outputs - 1) / block_columns + 1;
  const bool is_in_order = weights.channels_last || taps == 1 || sizes.inputs == 1;
  parallel_for_each(sizes.groups * blocks, depth * std::min(sizes.outputs, block_columns), [&](int64_t task) {
    const int64_t group = task / blocks;
    const int64_t column = task % blocks * block_columns;
    const int64_t columns = std::min(block_columns, sizes.outputs - column);
    const PackedShape block{shape.runs, shape.run_length, columns};
    float* const target = to + group * loops.size(shape) + column * depth;
    const Matrix<float> kernels{weights.data + (group * sizes.outputs + column) * depth, depth, columns, 1,
                                depth};
    if (is_in_order) {
      loops.pack(target, block, kernels, 0);
      return;
    }
    const Workspace room(depth * columns, sizeof(float));
    loops.copy({room.data<float>(), depth, columns}, kernels);
    loops.pack(target, block, {room.data<float>(), sizes.inputs, columns, taps * columns}, columns);
  });
}

/// Where the runs of each row start.
class Windows {
 public:
  explicit Windows(const PackedConvolution& call)
      : axes_(call.sizes.axes), channels_(call.sizes.groups * call.sizes.inputs) {
    const Convolution& sizes = call.sizes;
    ConvolutionAxis& width = axes_[2];
    const bool joins = joins_pixels(sizes);
    input_ = channels_last_input(sizes, call.input, copy_, joins ? width.padding : 0);
    const int64_t zeros = joins ? width.kernel * channels_ : channels_;
    if (joins) width = {width.input + 2 * width.padding, 1, width.output, width.stride};
    if (sizes.is_pointwise()) {
      const int64_t pixels = sizes.batch * sizes.volume(&ConvolutionAxis::output);
      axes_ = {ConvolutionAxis(), ConvolutionAxis(), ConvolutionAxis{pixels, 1, pixels}};
      return;
    }
    zeros_.reserve(zeros, sizeof(float));
    std::fill_n(zeros_.data<float>(), zeros, 0.0F);
  }

  /// Sets `PackedCall::starts` for those rows.
  void find(const float** starts, int64_t first, int64_t rows) const {
    const auto [depth, height, width] = axes_;
    const float* const zeros = zeros_.data<float>();
    const int64_t line = first / width.output;
    int64_t x = first % width.output;
    int64_t y = line % height.output;
    int64_t z = line / height.output % depth.output;
    int64_t sample = line / height.output / depth.output;
    for (int64_t done = 0; done < rows; x = 0) {
      const int64_t count = std::min(rows - done, width.output - x);
      int64_t next = done;
      for (int64_t i = 0; i < depth.kernel; ++i) {
        for (int64_t j = 0; j < height.kernel; ++j) {
          const int64_t plane = depth.place(z, i);
          const int64_t row = height.place(y, j);
          const bool is_inside = depth.holds(plane) && height.holds(row);
          const int64_t pixel =
              is_inside ? ((sample * depth.input + plane) * height.input + row) * width.input : 0;
          for (int64_t k = 0; k < width.kernel; ++k, next += rows) {
            for (int64_t n = 0; n < count; ++n) {
              const int64_t column = width.place(x + n, k);
              starts[next + n] =
                  is_inside && width.holds(column) ? input_ + (pixel + column) * channels_ : zeros;
            }
          }
        }
      }
      done += count;
      if (++y < height.output) continue;
      y = 0;
      if (++z < depth.output) continue;
      z = 0;
      ++sample;
    }
  }

 private:
  std::array<ConvolutionAxis, 3> axes_;
  int64_t channels_;
  const float* input_;
  Workspace copy_;
  Workspace zeros_;
};

void run_part(const PackedConvolution& call, const Windows& windows, const ProductPart& part) {
  const Convolution& sizes = call.sizes;
  const int64_t pitch = sizes.groups * sizes.outputs;
  PackedShape shape = shape_of(sizes);
  // A part has whole groups, or some columns of the only one.
  const int64_t first_group = part.column / sizes.outputs;
  const int64_t groups = (part.columns - 1) / sizes.outputs + 1;
  const float* const weights =
      call.weights + first_group * call.loops.size(shape) + part.column % sizes.outputs * shape.depth();
  shape.columns = std::min(shape.columns, part.columns);
  const int64_t group_size = call.loops.size(shape);
  // Each group reads a little of every pixel, so those should stay in the cache.
  const int64_t most =
      groups > 1 ? 48 : std::clamp<int64_t>(max_block_pointers / shape.runs, 48, max_block_rows);
  const int64_t block_rows = even_row_block(part.rows, most);
  const Workspace starts(block_rows * shape.runs, sizeof(float*));
  for (int64_t row = part.row; row < part.row + part.rows; row += block_rows) {
    const Matrix<float> out{call.out + row * pitch + part.column,
                            std::min(block_rows, part.row + part.rows - row), part.columns, pitch};
    windows.find(starts.data<const float*>(), row, out.rows);
    for (int64_t group = 0; group < groups; ++group) {
      const int64_t column = part.column + group * shape.columns;
      Epilogue epilogue = call.epilogue.from(row * pitch + column, column);
      if (groups > 1) epilogue.activation = nullptr;
      call.loops.multiply({out.some_columns(group * shape.columns, shape.columns),
                           starts.data<const float*>(), (first_group + group) * sizes.inputs, shape,
                           weights + group * group_size, weights + groups * group_size, epilogue});
    }
    if (groups > 1) call.epilogue.activate(out);
  }
}

bool run(const PackedConvolution& call) {
  const Convolution& sizes = call.sizes;
  const Windows windows(call);
  share_packed_product(sizes.batch * sizes.volume(&ConvolutionAxis::output), sizes.groups * sizes.outputs,
                       shape_of(sizes).depth(), sizes.groups > 1 ? sizes.outputs : block_columns,
                       [&](const ProductPart& part) { run_part(call, windows, part); });
  return true;
}

}  // namespace direct
}  // namespace

constexpr PackedMethod direct_method{direct::size, direct::pack, direct::run};

}  // namespace opyard::kernels::cpu
