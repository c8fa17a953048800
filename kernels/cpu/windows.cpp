#include "kernels/cpu/windows.h"

#include <algorithm>

namespace opyard::kernels::cpu {

bool Windows::can_join(const Convolution& sizes) {
  const ConvolutionAxis& width = sizes.axes[2];
  return sizes.groups == 1 && sizes.inputs < 16 && width.kernel > 1 && width.dilation == 1 &&
         width.padding < width.kernel;
}

Windows::Windows(const Convolution& sizes, DenseFloats input, bool joins)
    : axes_(sizes.axes), channels_(sizes.groups * sizes.inputs) {
  ConvolutionAxis& width = axes_[2];
  input_ = channels_last_input(sizes, input, copy_, joins ? width.padding : 0);
  if (sizes.is_pointwise()) {
    const std::int64_t pixels = sizes.batch * sizes.volume(&ConvolutionAxis::output);
    axes_ = {ConvolutionAxis(), ConvolutionAxis(), ConvolutionAxis{pixels, 1, pixels}};
    return;
  }
  const std::int64_t length = joins ? width.kernel * channels_ : channels_;
  if (joins) width = {width.input + 2 * width.padding, 1, width.output, width.stride};
  zeros_.reserve(length, sizeof(float));
  std::fill_n(zeros_.data<float>(), length, 0.0F);
}

/// For one element of the kernel, which first meets the pixel `origin` of a row. In the padding, that is
/// null.
inline void Windows::find_in_line(float** starts, float* line, std::int64_t origin,
                                  std::int64_t count) const {
  const ConvolutionAxis width = axes_[2];
  std::int64_t begin = 0;
  std::int64_t end = count;
  while (begin < end && (line == nullptr || !width.holds(origin + begin * width.stride)))
    starts[begin++] = zeros_.data<float>();
  while (begin < end && !width.holds(origin + (end - 1) * width.stride)) starts[--end] = zeros_.data<float>();
  const std::int64_t first = origin * channels_;
  const std::int64_t step = width.stride * channels_;
#pragma omp simd
  for (std::int64_t i = begin; i < end; ++i) starts[i] = line + (first + i * step);
}

void Windows::find(float** starts, std::int64_t first, std::int64_t count) const {
  const auto [depth, height, width] = axes_;
  const std::int64_t line = first / width.output;
  std::int64_t x = first % width.output;
  std::int64_t y = line % height.output;
  std::int64_t z = line / height.output % depth.output;
  std::int64_t sample = line / height.output / depth.output;
  for (std::int64_t done = 0; done < count; x = 0) {
    const std::int64_t length = std::min(count - done, width.output - x);
    std::int64_t next = done;
    for (std::int64_t i = 0; i < depth.kernel; ++i) {
      for (std::int64_t j = 0; j < height.kernel; ++j) {
        const std::int64_t plane = depth.place(z, i);
        const std::int64_t row = height.place(y, j);
        float* const pixels =
            depth.holds(plane) && height.holds(row)
                ? input_ + ((sample * depth.input + plane) * height.input + row) * width.input * channels_
                : nullptr;
        for (std::int64_t k = 0; k < width.kernel; ++k, next += count)
          find_in_line(starts + next, pixels, width.place(x, k), length);
      }
    }
    done += length;
    if (++y < height.output) continue;
    y = 0;
    if (++z < depth.output) continue;
    z = 0;
    ++sample;
  }
}

}  // namespace opyard::kernels::cpu
