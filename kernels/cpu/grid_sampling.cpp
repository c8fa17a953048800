// The pixels and weights of a block of points are listed once, and then serve every channel.

#include "kernels/plans/grid_sampling.h"

#include <cmath>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/staged_elements.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/filters.h"
#include "kernels/plans/strided.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// The pixels that one point reads along one axis.
template <class T, int Count>
struct AxisPixels {
  int64_t offsets[Count];
  bool are_inside[Count];
  T weights[Count];
  T slopes[Count];  ///< Of the weights, by the coordinate.
};

template <class T>
class AxisReader {
 public:
  AxisReader(const GridSampling& sampling, std::size_t axis, int64_t stride)
      : size_(sampling.axes[axis].size),
        stride_(stride),
        factor_(static_cast<T>(sampling.axes[axis].factor)),
        mirror_(static_cast<T>(sampling.axes[axis].mirror)),
        lowest_(static_cast<T>(sampling.axes[axis].lowest)),
        highest_(static_cast<T>(sampling.axes[axis].highest)),
        padding_(sampling.padding),
        repeats_edge_(sampling.align_corners ? 0 : 1) {}

  /// `Count` is 1 for the nearest, 2 for a line and 4 for a cubic.
  template <int Count>
  [[gnu::always_inline]] AxisPixels<T, Count> read(T coordinate) const {
    T slope = factor_;
    T position = static_cast<T>(static_cast<double>(coordinate + 1) * factor_ + mirror_);
    if (padding_ == GridPadding::Reflection) reflect(position, slope);
    slope = position > lowest_ && position < highest_ ? slope : 0;
    position = position > lowest_ ? position : lowest_;  // NaN too.
    position = position < highest_ ? position : highest_;
    auto first = static_cast<int64_t>(position);
    first -= position < static_cast<T>(first) ? 1 : 0;
    const T t = position - static_cast<T>(first);

    AxisPixels<T, Count> pixels;
    if constexpr (Count == 1) {
      first += static_cast<int64_t>(t > T{0.5}) | (static_cast<int64_t>(t == T{0.5}) & first);
      pixels = {{}, {}, {1}, {0}};
    } else if constexpr (Count == 2) {
      pixels = {{}, {}, {1 - t, t}, {-slope, slope}};
    }
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      int64_t index = first + i;
      if constexpr (Count == 4) {
        const auto c = [i](int power) { return static_cast<T>(cubic_coefficients[i][power]); };
        pixels.weights[i] = ((c(3) * t + c(2)) * t + c(1)) * t + c(0);
        pixels.slopes[i] = ((3 * c(3) * t + 2 * c(2)) * t + c(1)) * slope;
        index = padded(index - 1);
      }
      pixels.offsets[i] = index * stride_;
      pixels.are_inside[i] = static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(size_);
    }
    return pixels;
  }

 private:
  void reflect(T& position, T& slope) const {
    const T period = 4 * factor_;
    T distance = std::abs(position - mirror_);
    if (!(distance < period)) distance = period == 0 ? 0 : std::fmod(distance, period);
    slope = (position < mirror_) == (distance < period / 2) ? -slope : slope;
    position = std::min(distance, period - distance) + mirror_;
  }

  int64_t padded(int64_t index) const {
    if (padding_ == GridPadding::Zeros) return index;
    if (padding_ == GridPadding::Reflection) {
      index = std::max(index, -index - repeats_edge_);
      index = std::min(index, 2 * (size_ - 1) + repeats_edge_ - index);
    }
    return std::clamp<int64_t>(index, 0, size_ - 1);
  }

  int64_t size_;
  int64_t stride_;
  T factor_;
  T mirror_;
  T lowest_;
  T highest_;
  GridPadding padding_;
  int64_t repeats_edge_;
};

/// The pixels of the input that each of some points reads. Those in a padding of zeros are left out.
template <class T>
struct PointTaps {
  static constexpr int64_t capacity = 1024;

  int64_t points;
  std::int32_t ends[capacity];  ///< Of the taps of each point.
  int64_t offsets[capacity];
  T weights[capacity];
  T slopes[3][capacity];  ///< For each coordinate. Only a backward pass lists them.
};

template <class T>
using AxisReaders = std::array<AxisReader<T>, 3>;

template <class T, int Count, int Slices, bool HasSlopes>
[[gnu::always_inline]] inline int list_point(PointTaps<T>& taps, int end, const AxisPixels<T, Count>& x,
                                             const AxisPixels<T, Count>& y, const AxisPixels<T, Slices>& z) {
#pragma GCC unroll 2
  for (int row = 0; row < Slices * Count; ++row) {
    const int k = row / Count;
    const int j = row % Count;
    if (!z.are_inside[k] || !y.are_inside[j]) continue;
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      taps.offsets[end] = z.offsets[k] + y.offsets[j] + x.offsets[i];
      taps.weights[end] = z.weights[k] * y.weights[j] * x.weights[i];
      if constexpr (HasSlopes) {
        taps.slopes[0][end] = z.weights[k] * y.weights[j] * x.slopes[i];
        taps.slopes[1][end] = z.weights[k] * y.slopes[j] * x.weights[i];
        taps.slopes[2][end] = z.slopes[k] * y.weights[j] * x.weights[i];
      }
      end += x.are_inside[i] ? 1 : 0;
    }
  }
  return end;
}

template <class T, int Count, int Rank, bool HasSlopes>
void list_points(PointTaps<T>& __restrict taps, const AxisReaders<T>& readers, const T* grid) {
  int end = 0;
  for (int64_t point = 0; point < taps.points; ++point, grid += Rank) {
    const auto x = readers[0].template read<Count>(grid[0]);
    const auto y = readers[1].template read<Count>(grid[1]);
    if constexpr (Rank == 2) {
      end = list_point<T, Count, 1, HasSlopes>(taps, end, x, y, {{0}, {true}, {1}, {0}});
    } else {
      end = list_point<T, Count, Count, HasSlopes>(taps, end, x, y, readers[2].template read<Count>(grid[2]));
    }
    taps.ends[point] = end;
  }
}

/// Cuts the points of each image into blocks, and lists their taps.
template <class T, bool HasSlopes>
class GridBlocks {
 public:
  /// `grid` is contiguous, and `strides` are those of the input.
  GridBlocks(const GridSampling& sampling, const T* grid, IntList strides)
      : sampling_(sampling),
        grid_(grid),
        readers_{{{sampling, 0, strides.back()},
                  {sampling, 1, strides[strides.size() - 2]},
                  {sampling, 2, strides[strides.size() - 3]}}} {
    switch (sampling.interpolation) {
      case GridInterpolation::Nearest: choose<1>(); break;
      case GridInterpolation::Linear: choose<2>(); break;
      case GridInterpolation::Cubic: choose<4>(); break;
    }
  }

  int64_t count() const { return (sampling_.points + length_ - 1) / length_; }

  /// Returns the first point of the block.
  int64_t list(PointTaps<T>& taps, int64_t image, int64_t block) const {
    const int64_t first = block * length_;
    taps.points = std::min(length_, sampling_.points - first);
    list_(taps, readers_, grid_ + (image * sampling_.points + first) * sampling_.spatial_dims);
    return first;
  }

 private:
  template <int Count>
  void choose() {
    const bool is_flat = sampling_.spatial_dims == 2;
    list_ = is_flat ? list_points<T, Count, 2, HasSlopes> : list_points<T, Count, 3, HasSlopes>;
    length_ = PointTaps<T>::capacity / (Count * Count * (is_flat ? 1 : Count));
  }

  const GridSampling& sampling_;
  const T* grid_;
  AxisReaders<T> readers_;
  void (*list_)(PointTaps<T>&, const AxisReaders<T>&, const T*) = nullptr;
  int64_t length_ = 1;
};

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

template <int Channels, class T>
void sample_channels(const PointTaps<T>& taps, T* __restrict to, int64_t to_gap, const T* from,
                     int64_t from_gap) {
  for (int64_t point = 0, tap = 0; point < taps.points; ++point) {
    T sums[Channels] = {};
    for (; tap < taps.ends[point]; ++tap) {
#pragma GCC unroll 4
      for (int i = 0; i < Channels; ++i)
        sums[i] += taps.weights[tap] * from[i * from_gap + taps.offsets[tap]];
    }
#pragma GCC unroll 4
    for (int i = 0; i < Channels; ++i) to[i * to_gap + point] = sums[i];
  }
}

template <class T>
void sample_grid(const GridSampling& sampling, const StagedElements& input, const T* grid, T* out) {
  const T* const images = input.load<T>();
  const IntList strides = input.strides();
  const int64_t channels = input.sizes()[1];
  const GridBlocks<T, false> blocks(sampling, grid, strides);
  parallel_for_each(
      input.sizes()[0] * blocks.count(), PointTaps<T>::capacity * (channels + 4), [&](int64_t task) {
        const int64_t image = task / blocks.count();
        PointTaps<T> taps;
        const int64_t first = blocks.list(taps, image, task % blocks.count());
        for_channel_groups(channels, [&]<int Count>(int64_t channel) {
          sample_channels<Count>(taps, out + (image * channels + channel) * sampling.points + first,
                                 sampling.points, images + image * strides[0] + channel * strides[1],
                                 strides[1]);
        });
      });
}

/// All are contiguous.
template <class T>
struct GridGradients {
  const T* grad;
  const T* input;
  T* of_input;  ///< Null if it is not wanted.
  T* of_grid;
};

/// Adds to the gradient of the input, and for each tap to `of_weights`, the gradient of its weight.
template <int Channels, class T>
void spread_channels(const PointTaps<T>& taps, T* __restrict of_weights, const GridGradients<T> at,
                     int64_t points, int64_t volume) {
  for (int64_t point = 0, tap = 0; point < taps.points; ++point) {
    T grads[Channels];
#pragma GCC unroll 4
    for (int i = 0; i < Channels; ++i) grads[i] = at.grad[i * points + point];
    for (; tap < taps.ends[point]; ++tap) {
      const int64_t offset = taps.offsets[tap];
      const T weight = taps.weights[tap];
      T sum = of_weights[tap];
#pragma GCC unroll 4
      for (int i = 0; i < Channels; ++i) sum += grads[i] * at.input[i * volume + offset];
      of_weights[tap] = sum;
      if (at.of_input == nullptr) continue;
#pragma GCC unroll 4
      for (int i = 0; i < Channels; ++i) at.of_input[i * volume + offset] += grads[i] * weight;
    }
  }
}

template <class T>
void sum_slopes(const PointTaps<T>& taps, const T* of_weights, T* of_grid, int64_t spatial_dims) {
  for (int64_t point = 0, tap = 0; point < taps.points; ++point, of_grid += spatial_dims) {
    T sums[3] = {};
    for (; tap < taps.ends[point]; ++tap) {
#pragma GCC unroll 3
      for (int axis = 0; axis < 3; ++axis) sums[axis] += of_weights[tap] * taps.slopes[axis][tap];
    }
    of_grid[0] = sums[0];
    of_grid[1] = sums[1];
    if (spatial_dims == 3) of_grid[2] = sums[2];
  }
}

/// One thread takes each image, since any point may add to any of its pixels.
template <class T>
void spread_grid(const GridSampling& sampling, IntList sizes, const T* grid, const GridGradients<T>& all) {
  const int64_t channels = sizes[1];
  const int64_t points = sampling.points;
  const int64_t volume = sampling.axes[0].size * sampling.axes[1].size * sampling.axes[2].size;
  const GridBlocks<T, true> blocks(sampling, grid, row_major_strides(sizes));
  parallel_for_each(sizes[0], channels * (4 * points + volume) + points, [&](int64_t image) {
    if (all.of_input != nullptr) std::fill_n(all.of_input + image * channels * volume, channels * volume, 0);
    PointTaps<T> taps;
    T of_weights[PointTaps<T>::capacity];
    for (int64_t block = 0; block < blocks.count(); ++block) {
      const int64_t first = blocks.list(taps, image, block);
      std::fill_n(of_weights, PointTaps<T>::capacity, 0);
      for_channel_groups(channels, [&]<int Count>(int64_t channel) {
        const int64_t plane = image * channels + channel;
        spread_channels<Count, T>(
            taps, of_weights,
            {all.grad + plane * points + first, all.input + plane * volume,
             all.of_input == nullptr ? nullptr : all.of_input + plane * volume, nullptr},
            points, volume);
      });
      sum_slopes(taps, of_weights, all.of_grid + (image * points + first) * sampling.spatial_dims,
                 sampling.spatial_dims);
    }
  });
}

}  // namespace

void run(const GridSamplePlan& plan, const Tensor& input, const Tensor& grid, const Tensor& out) {
  if (out.numel() == 0) return;
  const ScalarType dtype = computed_dtype(out.dtype());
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
  const ScalarType dtype = computed_dtype(input.dtype());
  const StagedElements grad(grad_output, dtype, MemoryFormat::Contiguous);
  const StagedElements images(input, dtype, MemoryFormat::Contiguous);
  const StagedElements points(grid, dtype, MemoryFormat::Contiguous);
  const StagedElements of_input(grad_input, dtype, MemoryFormat::Contiguous);
  const StagedElements of_grid(grad_grid, dtype, MemoryFormat::Contiguous);
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    spread_grid<T>(plan.sampling, input.sizes(), points.load<T>(),
                   {grad.load<T>(), images.load<T>(), plan.wants_input ? of_input.data<T>() : nullptr,
                    of_grid.data<T>()});
  });
  of_input.store();
  of_grid.store();
}

}  // namespace opyard::kernels::cpu
