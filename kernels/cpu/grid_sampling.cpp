// The pixels and weights of a block of points are listed once, and then serve every channel.

#include "kernels/plans/grid_sampling.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/grid_sampling_loops.h"
#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/strided.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// The dtype to compute in, which is float64 for images too vast for the loops in float32.
ScalarType sampling_dtype(const Tensor& input) {
  if (input.numel() == 0) return computed_dtype(input.dtype());
  int64_t reach = 0;
  for (int64_t dim = 2; dim < input.dim(); ++dim) {
    if (input.size(dim) >= 1 << 22) return ScalarType::Float64;
    reach += (input.size(dim) - 1) * input.stride(dim);
  }
  const bool is_vast = std::max(reach, input.numel() / input.size(0)) > INT32_MAX;
  return is_vast ? ScalarType::Float64 : computed_dtype(input.dtype());
}

/// Cuts the points of each image into blocks, and lists their taps.
template <class T>
class GridBlocks {
 public:
  /// `grid` is contiguous, and `strides` are those of the input.
  GridBlocks(const GridSampling& sampling, const T* grid, IntList strides, bool has_slopes)
      : sampling_(sampling), grid_(grid), strides_(strides), has_slopes_(has_slopes) {
    for (int64_t axis = 0; axis < sampling.spatial_dims; ++axis) pitch_ /= std::ssize(sampling.polynomials);
  }

  int64_t count() const { return (sampling_.points + pitch_ - 1) / pitch_; }

  /// Returns the first point of the block.
  int64_t list(GridBlock<T>& block, int64_t image, int64_t index) const {
    const int64_t first = index * pitch_;
    block.points = std::min(pitch_, sampling_.points - first);
    block.pitch = pitch_;
    loops.list(block, sampling_, strides_,
               grid_ + (image * sampling_.points + first) * sampling_.spatial_dims, has_slopes_);
    return first;
  }

  GridLoops<T> loops = std::get<GridLoops<T>>(grid_loops());

 private:
  const GridSampling& sampling_;
  const T* grid_;
  Dims strides_;
  bool has_slopes_;
  int64_t pitch_ = GridBlock<T>::capacity;
};

template <class T>
void sample_grid(const GridSampling& sampling, const StagedElements& input, const T* grid, T* out) {
  const T* const images = input.load<T>();
  const IntList strides = input.strides();
  const int64_t channels = input.sizes()[1];
  const GridBlocks<T> blocks(sampling, grid, strides, false);
  parallel_for_each(
      input.sizes()[0] * blocks.count(), GridBlock<T>::capacity * (channels + 1), [&](int64_t task) {
        const int64_t image = task / blocks.count();
        GridBlock<T> block;
        const int64_t first = blocks.list(block, image, task % blocks.count());
        for (int64_t channel = 0; channel < channels; ++channel) {
          blocks.loops.sample(block, out + (image * channels + channel) * sampling.points + first,
                              images + image * strides[0] + channel * strides[1]);
        }
      });
}

/// Calls `body.operator()<Count>(first)` for groups of channels, which share the cost of reading each tap.
template <class Body>
void for_channel_groups(int64_t channels, const Body& body) {
  int64_t first = 0;
  for (; first + 4 <= channels; first += 4) body.template operator()<4>(first);
  if (channels - first == 3) {
    body.template operator()<3>(first);
    return;
  }
  for (; first < channels; ++first) body.template operator()<1>(first);
}

/// All are contiguous.
template <class T>
struct GridGradients {
  const T* grad;
  const T* input;  ///< Null for the nearest pixels, whose weights have no slope.
  T* of_input;     ///< Null if it is not wanted.
  T* of_grid;
};

/// Adds to the gradient of the input, and for each tap to `of_weights`, the gradient of its weight.
template <int Channels, class T>
void spread_channels(const GridBlock<T>& block, T* __restrict of_weights, const GridGradients<T> at,
                     int64_t points, int64_t volume) {
  for (int64_t point = 0; point < block.points; ++point) {
    T grads[Channels];
#pragma GCC unroll 4
    for (int i = 0; i < Channels; ++i) grads[i] = at.grad[i * points + point];
    for (int64_t tap = point; tap < GridBlock<T>::capacity; tap += block.pitch) {
      const int64_t offset = block.offsets[tap];
      if (offset < 0) continue;
      if (at.input != nullptr) {
        T sum = of_weights[tap];
#pragma GCC unroll 4
        for (int i = 0; i < Channels; ++i) sum += grads[i] * at.input[i * volume + offset];
        of_weights[tap] = sum;
      }
      if (at.of_input == nullptr) continue;
      const T weight = block.weights[tap];
#pragma GCC unroll 4
      for (int i = 0; i < Channels; ++i) at.of_input[i * volume + offset] += grads[i] * weight;
    }
  }
}

template <class T>
void sum_slopes(const GridBlock<T>& block, const T* of_weights, T* of_grid, int64_t spatial_dims) {
  for (int64_t axis = 0; axis < spatial_dims; ++axis) {
    T sums[GridBlock<T>::capacity];
    std::fill_n(sums, block.points, 0);
    for (int64_t tap = 0; tap < GridBlock<T>::capacity; tap += block.pitch) {
      for (int64_t i = 0; i < block.points; ++i) sums[i] += of_weights[tap + i] * block.slopes[axis][tap + i];
    }
    for (int64_t i = 0; i < block.points; ++i) of_grid[i * spatial_dims + axis] = sums[i];
  }
}

/// One thread takes each image, since any point may add to any of its pixels.
template <class T>
void spread_grid(const GridSampling& sampling, IntList sizes, const T* grid, const GridGradients<T>& all) {
  const int64_t channels = sizes[1];
  const int64_t points = sampling.points;
  const int64_t volume = sampling.axes[0].size * sampling.axes[1].size * sampling.axes[2].size;
  const GridBlocks<T> blocks(sampling, grid, row_major_strides(sizes), true);
  const auto plane_of = [volume](auto* planes, int64_t plane) {
    return planes == nullptr ? nullptr : planes + plane * volume;
  };
  parallel_for_each(sizes[0], channels * (4 * points + volume) + points, [&](int64_t image) {
    if (all.of_input != nullptr) std::fill_n(all.of_input + image * channels * volume, channels * volume, 0);
    GridBlock<T> block;
    T of_weights[GridBlock<T>::capacity];
    for (int64_t index = 0; index < blocks.count(); ++index) {
      const int64_t first = blocks.list(block, image, index);
      std::fill_n(of_weights, GridBlock<T>::capacity, 0);
      for_channel_groups(channels, [&]<int Count>(int64_t channel) {
        const int64_t plane = image * channels + channel;
        spread_channels<Count, T>(block, of_weights,
                                  {all.grad + plane * points + first, plane_of(all.input, plane),
                                   plane_of(all.of_input, plane), nullptr},
                                  points, volume);
      });
      sum_slopes(block, of_weights, all.of_grid + (image * points + first) * sampling.spatial_dims,
                 sampling.spatial_dims);
    }
  });
}

}  // namespace

void run(const GridSamplePlan& plan, const Tensor& input, const Tensor& grid, const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType dtype = sampling_dtype(input);
  const StagedElements points(grid, dtype, MemoryFormat::Contiguous);
  const StagedElements result(out, dtype, MemoryFormat::Contiguous);
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    sample_grid<T>(plan.sampling, {input, dtype}, points.load<T>(), result.data<T>());
  });
  result.store();
}

void run(const GridSampleBackwardPlan& plan, const Tensor& grad_output, const Tensor& input,
         const Tensor& grid, const Tensor& grad_input, const Tensor& grad_grid) {
  if (grad_input.numel() == 0 && grad_grid.numel() == 0) return;
  const ScalarType dtype = sampling_dtype(input);
  const bool has_slope = plan.sampling.interpolation != GridInterpolation::Nearest;
  const StagedElements grad(grad_output, dtype, MemoryFormat::Contiguous);
  const StagedElements images(input, dtype, MemoryFormat::Contiguous);
  const StagedElements points(grid, dtype, MemoryFormat::Contiguous);
  const StagedElements of_input(grad_input, dtype, MemoryFormat::Contiguous);
  const StagedElements of_grid(grad_grid, dtype, MemoryFormat::Contiguous);
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    spread_grid<T>(plan.sampling, input.sizes(), points.load<T>(),
                   {grad.load<T>(), has_slope ? images.load<T>() : nullptr,
                    plan.wants_input ? of_input.data<T>() : nullptr, of_grid.data<T>()});
  });
  of_input.store();
  of_grid.store();
}

}  // namespace opyard::kernels::cpu
