// A 3x3 convolution as 16 matrix products, of transformed kernels and transformed tiles of the input. A line
// is a row of tiles, and lines are counted through the whole batch.

#include <algorithm>
#include <atomic>
#include <numeric>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/rearranging_loops.h"
#include "kernels/cpu/winograd_loops.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

constexpr std::int64_t max_lanes = WinogradLoops::max_lanes;
/// With fewer channels or tiles, the transforms take longer than the multiplications that they save.
constexpr std::int64_t min_channels = 32;
constexpr std::int64_t min_tiles = 16;
/// About how many of each a task takes.
constexpr std::int64_t part_channels = 24;
constexpr std::int64_t part_tiles = 128;

/// Sixteen matrices of one shape, with room for a vector after each row.
class Planes {
 public:
  Planes(std::int64_t rows, std::int64_t columns)
      : rows_(rows),
        columns_(columns),
        pitch_(odd_cache_lines(columns + max_lanes)),
        plane_(odd_cache_lines(rows * pitch_)),
        memory_(16 * plane_, sizeof(float)) {}

  Matrix<float> operator[](std::int64_t index) const {
    return {memory_.data<float>() + index * plane_, rows_, columns_, pitch_};
  }
  std::int64_t plane() const { return plane_; }

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t pitch_;
  std::int64_t plane_;
  Workspace memory_;
};

/// Some of the lines, or of the output channels.
struct Range {
  std::int64_t first;
  std::int64_t count;
};

class Winograd {
 public:
  explicit Winograd(const ConvolutionCall& call)
      : call_(call),
        sizes_(call.sizes),
        height_(sizes_.axes[1]),
        width_(sizes_.axes[2]),
        image_lines_((height_.output + 1) / 2),
        line_tiles_((width_.output + 1) / 2),
        row_pitch_(2 * (line_tiles_ + max_lanes + 1)) {}

  /// The smaller factor is transformed once, and the larger a part at a time, which is used while in the
  /// cache.
  bool run() {
    const Range lines{0, sizes_.batch * image_lines_};
    const Range channels{0, sizes_.outputs};
    const std::int64_t tiles = lines.count * line_tiles_;
    if (tiles < channels.count) {
      const Planes inputs(sizes_.inputs, tiles);
      transform_inputs(inputs, lines);
      share(channels, std::max(tiles / 2, part_channels), 6, tiles, [&](Range part) {
        const Planes kernels(part.count, sizes_.inputs);
        transform_kernels(kernels, part);
        finish(kernels, part, inputs, lines);
      });
    } else {
      const Planes kernels(channels.count, sizes_.inputs);
      transform_kernels(kernels, channels);
      const std::int64_t most = part_tiles / line_tiles_ + 1;
      const std::int64_t whole_vectors = max_lanes / std::gcd(max_lanes, line_tiles_);
      share(lines, most, whole_vectors <= most ? whole_vectors : 1, line_tiles_ * channels.count,
            [&](Range part) {
              const Planes inputs(sizes_.inputs, part.count * line_tiles_);
              transform_inputs(inputs, part);
              finish(kernels, channels, inputs, part);
            });
    }
    return is_finite_;
  }

 private:
  /// Cuts `all`, at multiples of `unit`, into an even number of parts of about `most`. Each of its members
  /// has `results` products in a plane.
  template <class Task>
  void share(Range all, std::int64_t most, std::int64_t unit, std::int64_t results, const Task& task) const {
    const std::int64_t units = (all.count - 1) / unit + 1;
    const std::int64_t parts = std::min(((all.count - 1) / (2 * most) + 1) * 2, units);
    parallel_tasks(parts, gemm_cost(all.count / parts, results, 16 * sizes_.inputs), [&](std::int64_t part) {
      const auto start = [&](std::int64_t index) {
        return std::min((index * units + parts / 2) / parts * unit, all.count);
      };
      task(Range{start(part), start(part + 1) - start(part)});
    });
  }

  void transform_kernels(const Planes& kernels, Range channels) const {
    const auto weights = [&](std::int64_t row) {
      return static_cast<float*>(call_.weight) +
             std::min(channels.first + row, sizes_.outputs - 1) * sizes_.inputs * 9;
    };
    parallel_for_each(channels.count, 16 * sizes_.inputs, [&](std::int64_t row) {
      loops_.kernels(&kernels[0].at(row, 0), kernels.plane(), weights(row), sizes_.inputs, weights(row + 1));
    });
  }

  /// Copies the rows that some lines of one image read into `rows`, whose padding at the sides is already 0.
  void copy_padded(float* rows, const float* image, Range lines) const {
    for (std::int64_t i = 0; i < 2 * lines.count + 2; ++i) {
      const std::int64_t y = 2 * lines.first + i - height_.padding;
      float* const target = rows + i * row_pitch_ + width_.padding;
      if (y >= 0 && y < height_.input) {
        std::copy_n(image + y * width_.input, width_.input, target);
      } else {
        std::fill_n(target, width_.input, 0);
      }
    }
  }

  void transform_inputs(const Planes& inputs, Range lines) const {
    const auto* const input = static_cast<float*>(call_.input);
    // A task takes `max_lanes` channels, of which there is a whole number.
    parallel_tasks(sizes_.inputs / max_lanes, max_lanes * 16 * inputs[0].columns, [&](std::int64_t task) {
      const std::int64_t size = (2 * std::min(lines.count, image_lines_) + 2) * row_pitch_;
      const Workspace room(size, sizeof(float));
      auto* const rows = room.data<float>();
      std::fill_n(rows, size, 0);
      for (std::int64_t channel = task * max_lanes; channel < (task + 1) * max_lanes; ++channel) {
        for (std::int64_t done = 0; done < lines.count;) {
          const std::int64_t image = (lines.first + done) / image_lines_ * sizes_.inputs + channel;
          const std::int64_t first = (lines.first + done) % image_lines_;
          const std::int64_t count = std::min(lines.count - done, image_lines_ - first);
          copy_padded(rows, input + image * height_.input * width_.input, {first, count});
          for (std::int64_t i = 0; i < count; ++i, ++done) {
            loops_.inputs(&inputs[0].at(channel, done * line_tiles_), inputs.plane(),
                          &rows[2 * i * row_pitch_], row_pitch_, line_tiles_);
          }
        }
      }
    });
  }

  /// Multiplies, and writes those channels and lines of the result.
  void finish(const Planes& kernels, Range channels, const Planes& inputs, Range lines) {
    const Planes products(channels.count, inputs[0].columns);
    for (std::int64_t i = 0; i < 16; ++i) gemm(products[i], kernels[i], inputs[i]);

    const Workspace room(2 * row_pitch_, sizeof(float));
    auto* const rows = room.data<float>();
    auto* const out = static_cast<float*>(call_.out);
    for (std::int64_t row = 0; row < channels.count; ++row) {
      const std::int64_t channel = channels.first + row;
      const float bias = call_.bias != nullptr ? static_cast<float*>(call_.bias)[channel] : 0;
      for (std::int64_t line = 0; line < lines.count; ++line) {
        const float* const source = &products[0].at(row, line * line_tiles_);
        if (!loops_.outputs(rows, row_pitch_, source, products.plane(), line_tiles_, bias))
          is_finite_ = false;
        const std::int64_t image = (lines.first + line) / image_lines_ * sizes_.outputs + channel;
        const std::int64_t y = (lines.first + line) % image_lines_ * 2;
        for (std::int64_t i = 0; i < 2 && y + i < height_.output; ++i) {
          std::copy_n(&rows[i * row_pitch_], width_.output,
                      out + (image * height_.output + y + i) * width_.output);
        }
      }
    }
  }

  const WinogradLoops& loops_ = winograd_loops();
  const ConvolutionCall& call_;
  const Convolution& sizes_;
  const ConvolutionAxis& height_;
  const ConvolutionAxis& width_;
  std::int64_t image_lines_;
  std::int64_t line_tiles_;
  std::int64_t row_pitch_;  ///< Of a padded row of the input, or a row of the output, with room for a vector.
  std::atomic<bool> is_finite_ = true;
};

}  // namespace

bool has_winograd_kernel(const Convolution& sizes) {
  const auto& [depth, height, width] = sizes.axes;
  const auto is_plain = [](const ConvolutionAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return depth == ConvolutionAxis() && is_plain(height) && is_plain(width) && !sizes.transposed &&
         sizes.groups == 1 && std::min(sizes.inputs, sizes.outputs) >= min_channels;
}

bool has_winograd_images(const Convolution& sizes) {
  return std::min(sizes.axes[1].output, sizes.axes[2].output) >= 4 && winograd_tiles(sizes) >= min_tiles;
}

std::int64_t winograd_tiles(const Convolution& sizes) {
  return sizes.batch * ((sizes.axes[1].output + 1) / 2) * ((sizes.axes[2].output + 1) / 2);
}

bool convolve_by_winograd(const ConvolutionCall& call) { return Winograd(call).run(); }

}  // namespace opyard::kernels::cpu
