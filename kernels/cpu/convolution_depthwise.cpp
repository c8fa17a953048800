// Depthwise convolutions in float32, and their gradients. The loops want adjacent channels, so a contiguous
// image is transposed a block of channels at a time, which then stays in the cache.

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/convolution_packed.h"
#include "kernels/cpu/depthwise_loops.h"
#include "kernels/cpu/rearranging_loops.h"

namespace opyard::kernels::cpu {
namespace {
namespace depthwise {

using std::int64_t;

constexpr int64_t tile_pixels = DepthwiseTile::max_pixels;
constexpr int64_t block_channels = DepthwiseTap::channels;
/// A tile moves down so many rows with so many channels, which leaves its window in the first-level cache.
constexpr int64_t band_rows = 8;
constexpr int64_t pass_channels = 64;

struct Span {
  int64_t begin;
  int64_t end;
};

/// The indices below `count` for which `origin + index * step` is in the input.
Span inside(const ConvolutionAxis& axis, int64_t origin, int64_t step, int64_t count) {
  const auto before = [&](int64_t distance) {
    return distance <= 0 ? 0 : std::min(step == 1 ? distance : (distance - 1) / step + 1, count);
  };
  return {before(-origin), before(axis.input - origin)};
}

/// Convolves channels-last images of one size, on one thread.
class Planes {
 public:
  Planes(const Convolution& sizes, int64_t channels)
      : Planes(sizes, channels, channels, sizes.axes[2].output * channels) {}

  /// With those pitches between the pixels and the rows of the result.
  Planes(const Convolution& sizes, int64_t channels, int64_t pixel_pitch, int64_t row_pitch)
      : depth_(sizes.axes[0]),
        height_(sizes.axes[1]),
        width_(sizes.axes[2]),
        channels_(channels),
        pixel_pitch_(pixel_pitch),
        row_pitch_(row_pitch),
        loop_(depthwise_loops().forward(width_.kernel, width_.stride, width_.dilation)),
        pieces_(width_.kernel / loop_.taps),
        row_pointers_(pieces_ * loop_.line_pixels),
        zeros_(channels, sizeof(float)),
        lines_(std::min(height_.input,
                        (std::min(band_rows, height_.output) - 1) * height_.stride + height_.reach()) *
                   row_pointers_,
               sizeof(float*)) {
    std::fill_n(zeros_.data<float>(), channels, 0.0F);
  }

  /// Computes some rows of one sample, which are counted through its planes.
  void run(float* out, const float* image, const float* weights, const Epilogue& epilogue, Span rows) const {
    const int64_t plane_size = height_.input * width_.input * channels_;
    const int64_t plane_weights = height_.kernel * width_.kernel * channels_;
    for (int64_t row = rows.begin, count = 0; row < rows.end; row += count) {
      const int64_t z = row / height_.output;
      const int64_t y = row % height_.output;
      count = std::min({band_rows, rows.end - row, height_.output - y});
      float* const band = out + row * row_pitch_;
      // Each plane of the kernel adds to what the one before it wrote.
      const Span taps = inside(depth_, depth_.place(z, 0), depth_.dilation, depth_.kernel);
      for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
        const Epilogue whole = epilogue.from(row * row_pitch_, 0);
        Epilogue step = tap + 1 == taps.end ? whole : Epilogue();
        step.bias = tap == taps.begin ? whole.bias : nullptr;
        step.residual = tap == taps.begin ? whole.residual : band;
        run_band(band, image + depth_.place(z, tap) * plane_size, weights + tap * plane_weights, step,
                 {y, y + count});
      }
      epilogue.activate({band, count, width_.output * channels_, row_pitch_});
    }
  }

 private:
  void find_lines(const float* plane, Span rows, int64_t x) const {
    const float* const zeros = zeros_.data<float>();
    const int64_t step = loop_.taps == 1 ? width_.stride : 1;
    const int64_t pixels = loop_.line_pixels;
    const int64_t pixel_step = step * channels_;
    for (int64_t piece = 0; piece < pieces_; ++piece) {
      const int64_t origin = width_.place(x, piece);
      const Span present = inside(width_, origin, step, pixels);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const float** const line =
            lines_.data<const float*>() + (row - rows.begin) * row_pointers_ + piece * pixels;
        const int64_t first = (row * width_.input + origin) * channels_;
        for (int64_t i = 0; i < pixels; ++i)
          line[i] = i >= present.begin && i < present.end ? plane + (first + i * pixel_step) : zeros;
      }
    }
  }

  void run_band(float* out, const float* plane, const float* weights, const Epilogue& epilogue,
                Span rows) const {
    const Span read{std::max<int64_t>(height_.place(rows.begin, 0), 0),
                    std::min(height_.place(rows.end - 1, height_.kernel - 1) + 1, height_.input)};
    DepthwiseTile tile{.out_pitch = pixel_pitch_,
                       .pitch = channels_,
                       .row_stride = height_.dilation * row_pointers_,
                       .pieces = pieces_,
                       .epilogue = epilogue};
    for (int64_t x = 0; x < width_.output; x += tile_pixels) {
      find_lines(plane, read, x);
      tile.pixels = std::min(tile_pixels, width_.output - x);
      for (tile.first_channel = 0; tile.first_channel < channels_; tile.first_channel += pass_channels) {
        tile.end_channel = std::min(tile.first_channel + pass_channels, channels_);
        for (int64_t y = rows.begin; y < rows.end; ++y) {
          const Span taps = inside(height_, height_.place(y, 0), height_.dilation, height_.kernel);
          const int64_t offset = (y - rows.begin) * row_pitch_ + x * pixel_pitch_;
          tile.out = out + offset;
          if (epilogue.residual != nullptr) tile.epilogue.residual = epilogue.residual + offset;
          tile.rows = taps.end - taps.begin;
          tile.weights = weights + taps.begin * width_.kernel * channels_;
          if (tile.rows > 0)
            tile.lines =
                lines_.data<const float*>() + (height_.place(y, taps.begin) - read.begin) * row_pointers_;
          loop_.run(tile);
        }
      }
    }
  }

  ConvolutionAxis depth_;
  ConvolutionAxis height_;
  ConvolutionAxis width_;
  int64_t channels_;
  int64_t pixel_pitch_;
  int64_t row_pitch_;
  DepthwiseLoop loop_;
  int64_t pieces_;
  int64_t row_pointers_;  ///< In `lines_`, for each row of the input.
  Workspace zeros_;
  Workspace lines_;
};

/// The results of a transposed convolution that lie a stride apart, from `phase` on, as a plain convolution.
/// Its kernel has every so many taps, from the last that meets them back to `first`.
ConvolutionAxis phase_of(const ConvolutionAxis& axis, int64_t phase, int64_t& first) {
  first = (phase + axis.padding) % axis.stride;
  const int64_t taps = (axis.kernel - first + axis.stride - 1) / axis.stride;
  return {axis.input, taps, (axis.output - phase - 1) / axis.stride + 1, 1,
          taps - 1 - (phase + axis.padding) / axis.stride};
}

/// A transposed convolution of one channels-last sample.
void run_phases(const Convolution& sizes, int64_t channels, float* out, const float* input,
                const float* weights, const float* bias) {
  const auto& [depth, height, width] = sizes.axes;
  const Workspace taps(sizes.volume(&ConvolutionAxis::kernel) * channels, sizeof(float));
  Convolution plain = sizes;
  for (int64_t y = 0; y < std::min(height.stride, height.output); ++y) {
    for (int64_t x = 0; x < std::min(width.stride, width.output); ++x) {
      int64_t top = 0;
      int64_t left = 0;
      plain.axes = {depth, phase_of(height, y, top), phase_of(width, x, left)};
      auto* next = taps.data<float>();
      for (int64_t i = plain.axes[1].kernel - 1; i >= 0; --i) {
        for (int64_t j = plain.axes[2].kernel - 1; j >= 0; --j) {
          const int64_t tap = (top + i * height.stride) * width.kernel + left + j * width.stride;
          next = std::copy_n(weights + tap * channels, channels, next);
        }
      }
      Planes(plain, channels, width.stride * channels, height.stride * width.output * channels)
          .run(out + (y * width.output + x) * channels, input, taps.data<float>(), {bias},
               {0, plain.axes[1].output});
    }
  }
}

int64_t size(const PackedLoops& /*loops*/, const Convolution& sizes) {
  return sizes.groups * sizes.volume(&ConvolutionAxis::kernel);
}

/// With one input channel, both layouts of the weights are the same.
void pack(const PackedLoops& /*loops*/, const Convolution& sizes, float* to, DenseFloats weights) {
  transpose_each(to, weights.data, 1, sizes.groups, sizes.volume(&ConvolutionAxis::kernel));
}

/// What one channel of so many pixels of the map counts as for `parallel_for`.
int64_t cost_of(const Convolution& sizes, int64_t pixels) {
  return pixels * (sizes.volume(&ConvolutionAxis::kernel) / 4 + 1);
}

bool run(const PackedConvolution& call) {
  const Convolution& sizes = call.sizes;
  const int64_t channels = sizes.groups;
  Workspace copy;
  const float* const input = channels_last_input(sizes, call.input, copy);
  if (sizes.transposed) {
    const int64_t image = sizes.volume(&ConvolutionAxis::input) * channels;
    parallel_for_each(sizes.batch, cost_of(sizes, image), [&](int64_t sample) {
      run_phases(sizes, channels, call.out + sample * sizes.volume(&ConvolutionAxis::output) * channels,
                 input + sample * image, call.weights, call.epilogue.bias);
    });
    return true;
  }
  const int64_t rows = sizes.axes[0].output * sizes.axes[1].output;
  const int64_t grain = grain_size / (channels * cost_of(sizes, sizes.axes[2].output));
  parallel_for(0, sizes.batch * rows, grain, [&](int64_t begin, int64_t end) {
    const Planes planes(sizes, channels);
    for (int64_t sample = begin / rows; sample * rows < end; ++sample) {
      const int64_t offset = sample * sizes.volume(&ConvolutionAxis::output) * channels;
      planes.run(call.out + offset, input + sample * sizes.volume(&ConvolutionAxis::input) * channels,
                 call.weights, call.epilogue.from(offset, 0),
                 {std::max<int64_t>(begin - sample * rows, 0), std::min(end - sample * rows, rows)});
    }
  });
  return true;
}

/// Room for a block of channels of one sample of a tensor, channels-last.
class Block {
 public:
  Block(void* tensor, bool channels_last, int64_t channels, int64_t area)
      : tensor_(static_cast<float*>(tensor)),
        channels_last_(channels_last || area == 1),
        channels_(channels),
        area_(area),
        room_(area * block_channels, sizeof(float)) {}

  float* data() const { return room_.data<float>(); }
  void clear() const { std::fill_n(data(), area_ * block_channels, 0.0F); }

  void load(int64_t sample, int64_t channel) const {
    const Matrix<float> from = in_tensor(sample, channel);
    if (from.columns < block_channels) clear();
    loops_.copy({data(), area_, from.columns, block_channels}, from);
  }

  void store(int64_t sample, int64_t channel) const {
    const Matrix<float> to = in_tensor(sample, channel);
    const Matrix<float> from{data(), area_, to.columns, block_channels};
    loops_.copy(channels_last_ ? to : to.transposed(), channels_last_ ? from : from.transposed());
  }

 private:
  Matrix<float> in_tensor(int64_t sample, int64_t channel) const {
    const Matrix<float> all{tensor_ + sample * channels_ * area_, area_, channels_,
                            channels_last_ ? channels_ : 1, channels_last_ ? 1 : area_};
    return all.some_columns(channel, std::min(block_channels, channels_ - channel));
  }

  const RearrangingLoops& loops_ = rearranging_loops();
  float* tensor_;
  bool channels_last_;
  int64_t channels_;
  int64_t area_;
  Workspace room_;
};

/// Whole blocks of channels of a channels-last image, its map and the kernel.
struct Channels {
  float* image;
  float* map;
  float* weights;
  int64_t count;
  int64_t pitch;  ///< Between the pixels of each.
};

/// Adds to the gradient of each tap in turn, for bands of a block that stay in the first-level cache.
void correlate(const Convolution& sizes, const Channels& channels) {
  const ConvolutionAxis& depth = sizes.axes[0];
  const ConvolutionAxis& height = sizes.axes[1];
  const ConvolutionAxis& width = sizes.axes[2];
  const auto loop = depthwise_loops().correlate;
  const int64_t pitch = channels.pitch;
  const int64_t band = std::max<int64_t>(192 / std::max(width.output, height.stride * width.input), 1);
  DepthwiseTap tap{.image_row_step = height.stride * width.input * pitch,
                   .image_column_step = width.stride * pitch,
                   .map_row_step = width.output * pitch,
                   .map_column_step = pitch};
  const auto of_band = [&](int64_t z, int64_t k, Span rows, int64_t channel) {
    for (int64_t j = 0; j < width.kernel; ++j) {
      const Span xs = inside(width, width.place(0, j), width.stride, width.output);
      tap.columns = xs.end - xs.begin;
      for (int64_t i = 0; tap.columns > 0 && i < height.kernel; ++i) {
        const Span ys = inside(height, height.place(rows.begin, i), height.stride, rows.end - rows.begin);
        tap.rows = ys.end - ys.begin;
        if (tap.rows == 0) continue;
        const int64_t y = rows.begin + ys.begin;
        const int64_t row = depth.place(z, k) * height.input + height.place(y, i);
        tap.image = channels.image + (row * width.input + width.place(xs.begin, j)) * pitch + channel;
        tap.map = channels.map + ((z * height.output + y) * width.output + xs.begin) * pitch + channel;
        tap.weights = channels.weights + ((k * height.kernel + i) * width.kernel + j) * pitch + channel;
        loop(tap);
      }
    }
  };
  for (int64_t z = 0; z < depth.output; ++z) {
    const Span taps = inside(depth, depth.place(z, 0), depth.dilation, depth.kernel);
    for (int64_t y = 0; y < height.output; y += band) {
      for (int64_t channel = 0; channel < channels.count; channel += block_channels) {
        for (int64_t k = taps.begin; k < taps.end; ++k)
          of_band(z, k, {y, std::min(y + band, height.output)}, channel);
      }
    }
  }
}

/// A block of each tensor of a convolution.
struct Blocks {
  explicit Blocks(const ConvolutionCall& call)
      : input(call.input, call.channels_last, call.sizes.groups, call.sizes.volume(&ConvolutionAxis::input)),
        out(call.out, call.channels_last, call.sizes.groups, call.sizes.volume(&ConvolutionAxis::output)),
        weights(call.weight, false, call.sizes.groups, call.sizes.volume(&ConvolutionAxis::kernel)),
        bias(call.bias, true, call.sizes.groups, 1) {}

  Block input;
  Block out;
  Block weights;
  Block bias;
};

int64_t blocks_of(const Convolution& sizes) { return (sizes.groups - 1) / block_channels + 1; }

int64_t block_cost(const Convolution& sizes) {
  return block_channels * cost_of(sizes, untransposed(sizes).volume(&ConvolutionAxis::output));
}

/// The gradient of the weights, from channels-last tensors where they lie.
void correlate_in_place(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  const int64_t channels = sizes.groups;
  const int64_t taps = sizes.volume(&ConvolutionAxis::kernel);
  const Workspace sums(taps * channels, sizeof(float));
  std::fill_n(sums.data<float>(), taps * channels, 0.0F);
  parallel_for(0, blocks_of(sizes), grain_size / (sizes.batch * block_cost(sizes)),
               [&](int64_t begin, int64_t end) {
                 const int64_t first = begin * block_channels;
                 for (int64_t sample = 0; sample < sizes.batch; ++sample) {
                   correlate(sizes, {static_cast<float*>(call.input) +
                                         sample * sizes.volume(&ConvolutionAxis::input) * channels + first,
                                     static_cast<float*>(call.out) +
                                         sample * sizes.volume(&ConvolutionAxis::output) * channels + first,
                                     sums.data<float>() + first, (end - begin) * block_channels, channels});
                 }
               });
  transpose_each(static_cast<float*>(call.weight), sums.data<float>(), 1, taps, channels);
}

}  // namespace depthwise
}  // namespace

bool is_depthwise(const Convolution& sizes) {
  const auto is_dilated = [](const ConvolutionAxis& axis) { return axis.dilation > 1; };
  if (sizes.transposed && (sizes.axes[0] != ConvolutionAxis() || std::ranges::any_of(sizes.axes, is_dilated)))
    return false;
  // Every plane of the result must meet the input, and no step may overflow.
  const ConvolutionAxis& depth = sizes.axes[0];
  return sizes.inputs == 1 && sizes.outputs == 1 && sizes.groups > 1 && depth.padding < depth.kernel &&
         (depth.dilation == 1 || depth.kernel == 1) && has_modest_steps(sizes);
}

constexpr PackedMethod depthwise_method{depthwise::size, depthwise::pack, depthwise::run};

void convolve_depthwise(const ConvolutionCall& call) {
  using depthwise::block_channels;
  const Convolution& sizes = call.sizes;
  const auto run = [&](std::int64_t begin, std::int64_t end) {
    const depthwise::Blocks blocks(call);
    const depthwise::Planes planes(untransposed(sizes), block_channels);
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t channel = task / sizes.batch * block_channels;
      const std::int64_t sample = task % sizes.batch;
      if (task == begin || sample == 0) {
        blocks.weights.load(0, channel);
        call.bias != nullptr ? blocks.bias.load(0, channel) : blocks.bias.clear();
      }
      blocks.input.load(sample, channel);
      if (sizes.transposed) {
        depthwise::run_phases(sizes, block_channels, blocks.out.data(), blocks.input.data(),
                              blocks.weights.data(), blocks.bias.data());
      } else {
        planes.run(blocks.out.data(), blocks.input.data(), blocks.weights.data(), {blocks.bias.data()},
                   {0, sizes.axes[0].output * sizes.axes[1].output});
      }
      blocks.out.store(sample, channel);
    }
  };
  parallel_for(0, depthwise::blocks_of(sizes) * sizes.batch, grain_size / depthwise::block_cost(sizes), run);
}

void correlate_depthwise(const ConvolutionCall& call) {
  const Convolution& sizes = call.sizes;
  // At a pitch of whole KiB, the pixels of a band would compete for a few sets of the cache.
  if (call.channels_last && sizes.groups % depthwise::block_channels == 0 && sizes.groups % 256 != 0) {
    depthwise::correlate_in_place(call);
    return;
  }
  const std::int64_t cost = sizes.batch * depthwise::block_cost(sizes);
  parallel_for_each(depthwise::blocks_of(sizes), cost, [&](std::int64_t block) {
    const std::int64_t channel = block * depthwise::block_channels;
    const depthwise::Blocks blocks(call);
    blocks.weights.clear();
    for (std::int64_t sample = 0; sample < sizes.batch; ++sample) {
      blocks.input.load(sample, channel);
      blocks.out.load(sample, channel);
      depthwise::correlate(sizes, {blocks.input.data(), blocks.out.data(), blocks.weights.data(),
                                   depthwise::block_channels, depthwise::block_channels});
    }
    blocks.weights.store(0, channel);
  });
}

}  // namespace opyard::kernels::cpu
