#include "kernels/cpu/channels_last.h"

#include <algorithm>
#include <utility>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/rearranging_loops.h"

namespace opyard::kernels::cpu {

void transpose_each(float* to, float* from, std::int64_t count, std::int64_t rows, std::int64_t columns) {
  const RearrangingLoops& loops = rearranging_loops();
  // A task takes a band of the longer side.
  const std::int64_t longer = std::max(rows, columns);
  const std::int64_t shorter = std::min(rows, columns);
  const std::int64_t band = std::min(longer, (grain_size / 4 / shorter / 64 + 1) * 64);
  const std::int64_t bands = (longer - 1) / band + 1;
  parallel_for(0, count * bands, grain_size / (band * shorter), [&](std::int64_t begin, std::int64_t end) {
    std::int64_t offset = begin / bands * rows * columns;
    std::int64_t first = begin % bands * band;
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t size = std::min(band, longer - first);
      const auto part = [&](const Matrix<float>& whole) {
        return columns >= rows ? whole.some_rows(first, size) : whole.some_columns(first, size);
      };
      if (shorter == 1) {
        std::copy_n(from + offset + first, size, to + offset + first);
      } else {
        loops.copy(part({to + offset, columns, rows}), part({from + offset, columns, rows, 1, columns}));
      }
      first += size;
      if (first == longer) offset += std::exchange(first, 0) * shorter;
    }
  });
}

float* channels_last_input(const Convolution& sizes, DenseFloats input, Workspace& room,
                           std::int64_t margin) {
  const std::int64_t channels = sizes.groups * sizes.inputs;
  const std::int64_t area = sizes.volume(&ConvolutionAxis::input);
  const bool is_laid_out = input.channels_last || channels == 1 || area == 1;
  if (is_laid_out && margin == 0) return input.data;
  const std::int64_t width = sizes.axes[2].input;
  const std::int64_t height = area / width;
  const std::int64_t pitch = (width + 2 * margin) * channels;
  room.reserve(sizes.batch * height * pitch, sizeof(float));
  auto* const copy = room.data<float>();
  if (margin == 0) {
    transpose_each(copy, input.data, sizes.batch, channels, area);
    return copy;
  }
  const RearrangingLoops& loops = rearranging_loops();
  parallel_for(0, sizes.batch * height, grain_size / pitch, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      float* const pixels = std::fill_n(copy + row * pitch, margin * channels, 0.0F);
      if (is_laid_out) {
        std::copy_n(input.data + row * width * channels, width * channels, pixels);
      } else {
        float* const source = input.data + row / height * channels * area + row % height * width;
        loops.copy({pixels, width, channels}, {source, width, channels, 1, area});
      }
      std::fill_n(pixels + width * channels, margin * channels, 0.0F);
    }
  });
  return copy;
}

}  // namespace opyard::kernels::cpu
