// A float32 convolution of many small images. A stack of samples is transposed, so that each element of an
// image is a row. Each position of the result is then a product with the rows that its window meets.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/shifted_loops.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {
namespace across_samples {

using std::int64_t;

constexpr int64_t stack_samples = ShiftedLoops::column_unit;

/// The place of the input that an element of the kernel takes to that position, which may be in the padding.
int64_t source_of(const ConvolutionAxis& axis, bool transposed, int64_t position, int64_t element) {
  if (!transposed) return axis.place(position, element);
  const int64_t distance = position + axis.padding - element * axis.dilation;
  return distance % axis.stride == 0 ? distance / axis.stride : -1;
}

/// For each position, where the row for each weight of an output starts, in the first group. The padding is
/// the row after the images, and so in each group is the row that far on.
void find_shifts(int64_t* shifts, const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const auto& [depth, height, width] = sizes.axes;
  const int64_t area = sizes.volume(&ConvolutionAxis::input);
  const int64_t taps = sizes.volume(&ConvolutionAxis::kernel);
  const int64_t channels = sizes.groups * sizes.inputs;
  for (int64_t position = 0; position < sizes.volume(&ConvolutionAxis::output); ++position) {
    const int64_t line = position / width.output;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t row = tap / width.kernel;
      const int64_t z = source_of(depth, sizes.transposed, line / height.output, row / height.kernel);
      const int64_t y = source_of(height, sizes.transposed, line % height.output, row % height.kernel);
      const int64_t x = source_of(width, sizes.transposed, position % width.output, tap % width.kernel);
      const bool is_inside = depth.holds(z) && height.holds(y) && width.holds(x);
      const int64_t pixel = is_inside ? (z * height.input + y) * width.input + x : 0;
      for (int64_t input = 0; input < sizes.inputs; ++input) {
        const int64_t element = call.channels_last ? pixel * channels + input : input * area + pixel;
        shifts[input * taps + tap] = (is_inside ? element : channels * area) * stack_samples;
      }
    }
    shifts += sizes.inputs * taps;
  }
}

/// Copies the weights as those of a contiguous convolution that is not transposed.
void order_weights(float* to, const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const int64_t taps = sizes.volume(&ConvolutionAxis::kernel);
  const int64_t columns = sizes.transposed ? sizes.outputs : sizes.inputs;
  for (int64_t group = 0; group < sizes.groups; ++group) {
    const float* const from = static_cast<float*>(call.weight) + group * sizes.inputs * sizes.outputs * taps;
    for (int64_t output = 0; output < sizes.outputs; ++output) {
      for (int64_t input = 0; input < sizes.inputs; ++input) {
        const int64_t row = sizes.transposed ? input : output;
        const int64_t column = sizes.transposed ? output : input;
        for (int64_t tap = 0; tap < taps; ++tap)
          *to++ = from[row * columns * taps +
                       (call.channels_last ? tap * columns + column : column * taps + tap)];
      }
    }
  }
}

void run_stacks(const ConvolutionCall& call, float* weights, const int64_t* shifts, int64_t begin,
                int64_t end) {
  const Convolution& sizes = call.sizes;
  const int64_t area = sizes.volume(&ConvolutionAxis::input);
  const int64_t positions = sizes.volume(&ConvolutionAxis::output);
  const int64_t depth = sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  const int64_t channels = sizes.groups * sizes.outputs;
  const int64_t image = sizes.groups * sizes.inputs * area;
  const int64_t map = channels * positions;
  const int64_t group_rows = call.channels_last ? sizes.inputs : sizes.inputs * area;
  const int64_t rows = image + (sizes.groups - 1) * group_rows + 1;
  const Workspace room((rows + map) * stack_samples, sizeof(float));
  auto* const images = room.data<float>();
  float* const maps = std::fill_n(images, rows * stack_samples, 0.0F);
  const int64_t channel_pitch = (call.channels_last ? 1 : positions) * stack_samples;
  const int64_t position_pitch = (call.channels_last ? channels : 1) * stack_samples;
  const RearrangingLoops& copies = rearranging_loops();
  const ShiftedLoops& loops = shifted_loops();
  for (int64_t first = begin * stack_samples; first < end * stack_samples; first += stack_samples) {
    const int64_t count = std::min(stack_samples, sizes.batch - first);
    copies.copy({images, image, count, stack_samples},
                {static_cast<float*>(call.input) + first * image, image, count, 1, image});
    for (int64_t group = 0; group < sizes.groups; ++group) {
      const int64_t channel = group * sizes.outputs;
      for (int64_t position = 0; position < positions; ++position) {
        loops.multiply({maps + channel * channel_pitch + position * position_pitch, sizes.outputs,
                        stack_samples, channel_pitch},
                       {weights + channel * depth, sizes.outputs, depth},
                       images + group * group_rows * stack_samples, shifts + position * depth,
                       call.bias != nullptr ? static_cast<float*>(call.bias) + channel : nullptr);
      }
    }
    copies.copy({static_cast<float*>(call.out) + first * map, count, map},
                {maps, count, map, 1, stack_samples});
  }
}

}  // namespace across_samples
}  // namespace

void convolve_across_samples(const ConvolutionCall& call) {
  using across_samples::stack_samples;
  const Convolution& sizes = call.sizes;
  const std::int64_t positions = sizes.volume(&ConvolutionAxis::output);
  const std::int64_t depth = sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  const std::int64_t channels = sizes.groups * sizes.outputs;
  const Workspace shifts(positions * depth, sizeof(std::int64_t));
  const Workspace weights(channels * depth, sizeof(float));
  across_samples::find_shifts(shifts.data<std::int64_t>(), call);
  across_samples::order_weights(weights.data<float>(), call);
  parallel_for(0, (sizes.batch - 1) / stack_samples + 1,
               grain_size / gemm_cost(channels, positions * stack_samples, depth),
               [&](std::int64_t begin, std::int64_t end) {
                 across_samples::run_stacks(call, weights.data<float>(), shifts.data<std::int64_t>(), begin,
                                            end);
               });
}

}  // namespace opyard::kernels::cpu
