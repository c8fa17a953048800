// A convolution as a matrix product. The unfolded matrix has a row for each channel and element of the
// kernel, and a column for each position of the kernel. It holds the element of the image that meets that one
// there. A transposed convolution computes that matrix, and adds it back into the image.

#include <algorithm>
#include <vector>

#include <opyard/tensor/memory.h>

#include "kernels/common/scalar_math.h"
#include "kernels/cpu/convolution.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/parallel_tasks.h"

namespace opyard::kernels::cpu {
namespace {

using Axes = std::array<ConvolutionAxis, 3>;

/// Adjacent columns of one row of the unfolded matrix, whose elements lie on one line of the image.
struct Run {
  std::int64_t target;  ///< Its start, among the rows of one channel.
  std::int64_t source;  ///< Its start, in one channel of the image.
  std::int64_t count;
};

/// The runs of `count` columns from `first`, in order. They serve every channel, and leave out the padding.
std::vector<Run> runs_of(const Axes& axes, std::int64_t first, std::int64_t count) {
  const auto& [depth, height, width] = axes;
  const auto place = [](const ConvolutionAxis& axis, std::int64_t position, std::int64_t element) {
    return position * axis.stride - axis.padding + element * axis.dilation;
  };
  // How many positions it takes to move the kernel by `distance`.
  const auto positions_before = [](const ConvolutionAxis& axis, std::int64_t distance) {
    return distance <= 0 ? 0 : (distance - 1) / axis.stride + 1;
  };
  std::vector<Run> runs;
  for (std::int64_t element = 0; element < depth.kernel * height.kernel * width.kernel; ++element) {
    const std::int64_t left = place(width, 0, element % width.kernel);
    const std::int64_t begin = positions_before(width, -left);
    const std::int64_t end = std::min(positions_before(width, width.input - left), width.output);
    for (std::int64_t line = first / width.output; line * width.output < first + count; ++line) {
      const std::int64_t z = place(depth, line / height.output, element / width.kernel / height.kernel);
      const std::int64_t y = place(height, line % height.output, element / width.kernel % height.kernel);
      const std::int64_t shift = line * width.output - first;
      const std::int64_t from = std::max(begin, -shift);
      const std::int64_t to = std::min(end, count - shift);
      if (from >= to || z < 0 || z >= depth.input || y < 0 || y >= height.input) continue;
      runs.push_back({element * count + shift + from,
                      (z * height.input + y) * width.input + (left + from * width.stride), to - from});
    }
  }
  return runs;
}

/// Each row of `unfolded` takes the runs of a row of `image`, which is a channel.
template <class T>
void unfold(Matrix<T> unfolded, Matrix<T> image, const std::vector<Run>& runs, std::int64_t step) {
  parallel_for(image.rows, unfolded.columns, [&](std::int64_t channel) {
    std::fill_n(&unfolded.at(channel, 0), unfolded.columns, 0);
    for (const Run& run : runs) {
      T* const target = &unfolded.at(channel, run.target);
      const T* const source = &image.at(channel, run.source);
      if (step == 1) {
        std::copy_n(source, run.count, target);
      } else if (step == 2) {
        // The commonest stride, as a constant, so that the loop is vectorised.
        for (std::int64_t i = 0; i < run.count; ++i) target[i] = source[2 * i];
      } else {
        for (std::int64_t i = 0; i < run.count; ++i) target[i] = source[i * step];
      }
    }
  });
}

/// The adjoint of `unfold`, which adds to `image`.
template <class T>
void fold(Matrix<T> unfolded, Matrix<T> image, const std::vector<Run>& runs, std::int64_t step) {
  parallel_for(image.rows, unfolded.columns, [&](std::int64_t channel) {
    for (const Run& run : runs) {
      const T* const from = &unfolded.at(channel, run.target);
      T* const to = &image.at(channel, run.source);
      for (std::int64_t i = 0; i < run.count; ++i) to[i * step] = ScalarMath<T>::add(to[i * step], from[i]);
    }
  });
}

/// One group of one member of the batch, as matrices with a row for each channel.
template <class T>
struct Group {
  Group(const ConvolutionCall& call, std::int64_t index)
      : out(part(call.out, index, call.sizes.outputs, call.sizes.volume(&ConvolutionAxis::output))),
        input(part(call.input, index, call.sizes.inputs, call.sizes.volume(&ConvolutionAxis::input))),
        weight(part(call.weight, index % call.sizes.groups, call.weight.size(0) / call.sizes.groups,
                    call.weight.numel() / call.weight.size(0))),
        bias(call.bias.defined() ? call.bias.data<T>() + index % call.sizes.groups * out.rows : nullptr) {}

  static Matrix<T> part(const Tensor& tensor, std::int64_t index, std::int64_t rows, std::int64_t columns) {
    return {tensor.data<T>() + index * rows * columns, rows, columns};
  }

  /// Sets some columns of `out` to the bias, or to 0.
  void start(Matrix<T> columns) const {
    for (std::int64_t row = 0; row < out.rows; ++row) {
      std::fill_n(&columns.at(row, 0), columns.columns, bias != nullptr ? bias[row] : 0);
    }
  }

  Matrix<T> out;
  Matrix<T> input;
  Matrix<T> weight;
  const T* bias;
};

/// How many of `columns` to unfold at a time: enough to use each weight often, and few enough to stay in the
/// cache.
std::int64_t block_width(std::int64_t rows, std::int64_t columns) {
  const std::int64_t most = std::max<std::int64_t>(65536 / rows, 256);
  const std::int64_t blocks = (columns - 1) / most + 1;
  return std::min(columns, ((columns - 1) / (blocks * 16) + 1) * 16);
}

template <class T>
void convolve(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const std::int64_t elements = sizes.volume(&ConvolutionAxis::kernel);
  const std::int64_t rows = sizes.inputs * elements;
  const std::int64_t columns = sizes.volume(&ConvolutionAxis::output);
  const std::int64_t width = block_width(rows, columns);
  const std::int64_t blocks = (columns - 1) / width + 1;
  const bool is_pointwise = std::ranges::all_of(sizes.axes, [](const ConvolutionAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.padding == 0;
  });
  const std::int64_t cost = gemm_cost(sizes.outputs, width, rows);
  parallel_tasks(sizes.batch * sizes.groups * blocks, cost, [&](std::int64_t task) {
    const Group<T> group(call, task / blocks);
    const std::int64_t first = task % blocks * width;
    const std::int64_t count = std::min(width, columns - first);
    const Tensor buffer = is_pointwise ? Tensor() : make_tensor({rows, count}, dtype_of<T>);
    if (!is_pointwise) {
      unfold<T>({buffer.data<T>(), sizes.inputs, elements * count}, group.input,
                runs_of(sizes.axes, first, count), sizes.axes[2].stride);
    }
    const Matrix<T> out = group.out.some_columns(first, count);
    if (group.bias != nullptr) group.start(out);
    gemm(out, group.weight, is_pointwise ? group.input.some_columns(first, count) : matrix_of<T>(buffer),
         group.bias != nullptr ? Write::Add : Write::Replace);
  });
}

template <class T>
void convolve_transposed(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  Axes axes = sizes.axes;
  for (ConvolutionAxis& axis : axes) std::swap(axis.input, axis.output);
  const std::int64_t elements = sizes.volume(&ConvolutionAxis::kernel);
  const std::int64_t rows = sizes.outputs * elements;
  const std::int64_t columns = sizes.volume(&ConvolutionAxis::input);
  const std::int64_t width = block_width(rows, columns);
  // Blocks add into the same elements, so one task takes them all.
  parallel_tasks(sizes.batch * sizes.groups, gemm_cost(rows, columns, sizes.inputs), [&](std::int64_t task) {
    const Group<T> group(call, task);
    const Tensor buffer = make_tensor({rows, width}, dtype_of<T>);
    group.start(group.out);
    for (std::int64_t first = 0; first < columns; first += width) {
      const std::int64_t count = std::min(width, columns - first);
      gemm<T>({buffer.data<T>(), rows, count}, group.weight.transposed(),
              group.input.some_columns(first, count));
      fold<T>({buffer.data<T>(), sizes.outputs, elements * count}, group.out, runs_of(axes, first, count),
              axes[2].stride);
    }
  });
}

}  // namespace

void convolve_unfolded(const ConvolutionCall& call) {
  visit_staging_dtype(call.out.dtype(), [&]<class T>() {
    call.sizes.transposed ? convolve_transposed<T>(call) : convolve<T>(call);
  });
}

}  // namespace opyard::kernels::cpu
