// A contiguous float32 convolution with no stride. Each channel of the batch is laid out as one padded line,
// in which neighbouring rows, planes and samples share their padding. A row of the unfolded matrix is then
// that line from some shift on, so nothing is unfolded. The results that fall in the padding are dropped.

#include <algorithm>
#include <array>
#include <span>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/copy_run.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/shifted_loops.h"
#include "kernels/cpu/unfolding.h"

namespace opyard::kernels::cpu {
namespace {
namespace shifted {

using std::int64_t;

constexpr int64_t column_unit = ShiftedLoops::column_unit;
/// A band of the line has about so many elements in all the channels of a group, in and out.
constexpr int64_t band_elements = 1 << 15;
constexpr int64_t max_band = 4096;

int64_t extent(const ConvolutionAxis& axis) { return std::max(axis.input + axis.padding, axis.output); }

class Line {
 public:
  explicit Line(const Convolution& sizes)
      : sizes_(sizes), extents_{extent(sizes.axes[0]), extent(sizes.axes[1]), extent(sizes.axes[2])} {}

  int64_t place(int64_t z, int64_t y, int64_t x) const { return (z * extents_[1] + y) * extents_[2] + x; }
  /// Up to its last result.
  int64_t length() const {
    const auto& [depth, height, width] = sizes_.axes;
    return place((sizes_.batch - 1) * extents_[0] + depth.output - 1, height.output - 1, width.output);
  }
  /// How far the last element of the kernel lies from the first.
  int64_t reach() const {
    return place(sizes_.axes[0].reach() - 1, sizes_.axes[1].reach() - 1, sizes_.axes[2].reach() - 1);
  }
  int64_t max_runs(int64_t count) const { return count / extents_[2] + 2; }

  /// The rows of the input, or of the result, that lie among `count` places from `first`. Their targets count
  /// from there, and their sources from the start of a channel in the first sample.
  std::span<const UnfoldedRun> runs(bool of_input, int64_t first, int64_t count, UnfoldedRun* room) const {
    const auto& [depth, height, width] = sizes_.axes;
    const auto size = of_input ? &ConvolutionAxis::input : &ConvolutionAxis::output;
    const int64_t channels = sizes_.groups * (of_input ? sizes_.inputs : sizes_.outputs);
    const int64_t origin = (of_input ? place(depth.padding, height.padding, width.padding) : 0) - first;
    const int64_t row = std::max<int64_t>(-origin, 0) / extents_[2];
    int64_t y = row % extents_[1];
    int64_t z = row / extents_[1] % extents_[0];
    int64_t sample = row / extents_[1] / extents_[0];
    UnfoldedRun* next = room;
    for (int64_t start = origin + row * extents_[2]; start < count && sample < sizes_.batch;
         start += extents_[2]) {
      const int64_t from = std::max<int64_t>(-start, 0);
      const int64_t to = std::min(width.*size, count - start);
      if (from < to && y < height.*size && z < depth.*size) {
        *next++ = {start + from,
                   ((sample * channels * depth.*size + z) * height.*size + y) * width.*size + from,
                   to - from};
      }
      if (++y < extents_[1]) continue;
      y = 0;
      if (++z < extents_[0]) continue;
      z = 0;
      ++sample;
    }
    return {room, next};
  }

 private:
  const Convolution& sizes_;
  std::array<int64_t, 3> extents_;
};

/// One thread's room for a band of the line, in the channels of a group.
class Band {
 public:
  Band(const ConvolutionCall& call, int64_t capacity)
      : call_(call),
        sizes_(call.sizes),
        line_(call.sizes),
        capacity_(capacity),
        depth_(sizes_.inputs * sizes_.volume(&ConvolutionAxis::kernel)),
        input_pitch_(odd_cache_lines(capacity + line_.reach())),
        output_pitch_(odd_cache_lines(capacity)),
        inputs_(sizes_.inputs * input_pitch_, sizeof(float)),
        outputs_(sizes_.outputs * output_pitch_, sizeof(float)),
        shifts_(depth_, sizeof(int64_t)),
        runs_(line_.max_runs(input_pitch_) + line_.max_runs(capacity), sizeof(UnfoldedRun)) {
    const auto& [depth, height, width] = sizes_.axes;
    auto* shift = shifts_.data<int64_t>();
    for (int64_t channel = 0; channel < sizes_.inputs; ++channel) {
      for (int64_t z = 0; z < depth.reach(); z += depth.dilation) {
        for (int64_t y = 0; y < height.reach(); y += height.dilation) {
          for (int64_t x = 0; x < width.reach(); x += width.dilation)
            *shift++ = channel * input_pitch_ + line_.place(z, y, x);
        }
      }
    }
  }

  void move(int64_t first) {
    const int64_t count = std::min(capacity_, line_.length() - first);
    columns_ = ((count - 1) / column_unit + 1) * column_unit;
    reads_ = line_.runs(/*of_input=*/true, first, count + line_.reach(), runs_.data<UnfoldedRun>());
    writes_ = line_.runs(/*of_input=*/false, first, count, runs_.data<UnfoldedRun>() + reads_.size());
    std::fill_n(inputs_.data<float>(), sizes_.inputs * input_pitch_, 0.0F);
  }

  void convolve(int64_t group) const {
    for (int64_t i = 0; i < sizes_.inputs; ++i) {
      float* const line = inputs_.data<float>() + i * input_pitch_;
      const float* const image = static_cast<float*>(call_.input) +
                                 (group * sizes_.inputs + i) * sizes_.volume(&ConvolutionAxis::input);
      for (const UnfoldedRun run : reads_) copy_run(line + run.target, image + run.source, run.count);
    }
    const int64_t channel = group * sizes_.outputs;
    loops_.multiply({outputs_.data<float>(), sizes_.outputs, columns_, output_pitch_},
                    {static_cast<float*>(call_.weight) + channel * depth_, sizes_.outputs, depth_},
                    inputs_.data<float>(), shifts_.data<int64_t>(),
                    call_.bias != nullptr ? static_cast<float*>(call_.bias) + channel : nullptr);
    for (int64_t i = 0; i < sizes_.outputs; ++i) {
      const float* const line = outputs_.data<float>() + i * output_pitch_;
      float* const map =
          static_cast<float*>(call_.out) + (channel + i) * sizes_.volume(&ConvolutionAxis::output);
      for (const UnfoldedRun run : writes_) copy_run(map + run.source, line + run.target, run.count);
    }
  }

 private:
  const ShiftedLoops& loops_ = shifted_loops();
  const ConvolutionCall& call_;
  const Convolution& sizes_;
  Line line_;
  int64_t capacity_;
  int64_t depth_;
  int64_t input_pitch_;
  int64_t output_pitch_;
  int64_t columns_ = 0;
  Workspace inputs_;
  Workspace outputs_;
  Workspace shifts_;
  Workspace runs_;
  std::span<const UnfoldedRun> reads_;
  std::span<const UnfoldedRun> writes_;
};

}  // namespace shifted
}  // namespace

double useful_share_of_shifts(const Convolution& sizes) {
  const auto is_plain = [](const ConvolutionAxis& axis) {
    return axis.stride == 1 && axis.padding < axis.reach() && axis.reach() <= 2 * axis.input + 1;
  };
  if (sizes.transposed || !std::ranges::all_of(sizes.axes, is_plain)) return 0;
  const std::int64_t columns = shifted::Line(sizes).length() + shifted::column_unit / 2;
  return static_cast<double>(sizes.batch * sizes.volume(&ConvolutionAxis::output)) /
         static_cast<double>(columns);
}

void convolve_shifted(const ConvolutionCall& call) {
  using shifted::column_unit;
  const Convolution& sizes = call.sizes;
  const shifted::Line line(sizes);
  // Each band also copies what the kernel reaches beyond it, so it should be longer than that.
  const std::int64_t most =
      std::max({std::min(shifted::band_elements / (sizes.inputs + sizes.outputs), shifted::max_band),
                2 * line.reach(), 4 * column_unit});
  const std::int64_t depth = sizes.inputs * sizes.volume(&ConvolutionAxis::kernel);
  std::int64_t bands = (line.length() - 1) / most + 1;
  if (sizes.groups == 1 && gemm_cost(sizes.outputs, line.length(), depth) >= 2 * grain_size)
    bands = ((bands - 1) / get_num_threads() + 1) * get_num_threads();
  const std::int64_t size = ((line.length() - 1) / (bands * column_unit) + 1) * column_unit;
  const std::int64_t tasks = ((line.length() - 1) / size + 1) * sizes.groups;
  parallel_for(0, tasks, grain_size / gemm_cost(sizes.outputs, size, depth),
               [&](std::int64_t begin, std::int64_t end) {
                 shifted::Band band(call, size);
                 for (std::int64_t task = begin; task < end; ++task) {
                   if (task == begin || task % sizes.groups == 0) band.move(task / sizes.groups * size);
                   band.convolve(task % sizes.groups);
                 }
               });
}

}  // namespace opyard::kernels::cpu
