// A convolution as a product for each group, with a row for each pixel of the result. Its rows are read where
// they lie.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/product_parts.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/windows.h"

namespace opyard::kernels::cpu {
namespace {
namespace direct {

using std::int64_t;

constexpr int64_t block_columns = PackedShape::block_columns;
/// So many rows share each pass over the weights, unless they would need more pointers than this.
constexpr int64_t max_block_rows = 384;
constexpr int64_t max_block_pointers = 8192;

PackedShape shape_of(const Convolution& sizes) {
  const int64_t joined = Windows::can_join(sizes) ? sizes.axes[2].kernel : 1;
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
    rearranging_loops().copy({room.data<float>(), depth, columns}, kernels);
    loops.pack(target, block, {room.data<float>(), sizes.inputs, columns, taps * columns}, columns);
  });
}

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
    windows.find(starts.data<float*>(), row, out.rows);
    for (int64_t group = 0; group < groups; ++group) {
      const int64_t column = part.column + group * shape.columns;
      Epilogue epilogue = call.epilogue.from(row * pitch + column, column);
      if (groups > 1) epilogue.activation = nullptr;
      call.loops.multiply({out.some_columns(group * shape.columns, shape.columns), starts.data<float*>(),
                           (first_group + group) * sizes.inputs, shape, weights + group * group_size,
                           weights + groups * group_size, epilogue});
    }
    if (groups > 1) call.epilogue.activate(out);
  }
}

bool run(const PackedConvolution& call) {
  const Convolution& sizes = call.sizes;
  const Windows windows(sizes, call.input, Windows::can_join(sizes));
  share_packed_product(sizes.batch * sizes.volume(&ConvolutionAxis::output), sizes.groups * sizes.outputs,
                       shape_of(sizes).depth(), sizes.groups > 1 ? sizes.outputs : block_columns,
                       [&](const ProductPart& part) { run_part(call, windows, part); });
  return true;
}

}  // namespace direct
}  // namespace

constexpr PackedMethod direct_method{direct::size, direct::pack, direct::run};

}  // namespace opyard::kernels::cpu
