#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/plans/grid_sampling.h"

namespace opyard::kernels::cpu {

/// The pixels of the input that some points read, and their weights. The tap `t` of the point `p` is at
/// `t * pitch + p`.
template <class T>
struct GridBlock {
  using Offset = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  static constexpr std::int64_t capacity = 1024;

  std::int64_t points;
  std::int64_t pitch;  ///< `capacity` over the taps of a point. It is a multiple of every vector.
  alignas(64) Offset offsets[capacity];  ///< -1 in a padding of zeros.
  alignas(64) T weights[capacity];
  alignas(64) T slopes[3][capacity];  ///< Of the weights, by each coordinate.
};

/// In float, every position must be below 2^22, and every offset below 2^31.
template <class T>
struct GridLoops {
  /// Fills the arrays of `block` from the coordinates of its points. `strides` are those of the input.
  void (*list)(GridBlock<T>& block, const GridSampling& sampling, IntList strides, const T* grid,
               bool has_slopes);
  /// Writes the value of one channel at each point.
  void (*sample)(const GridBlock<T>& block, T* to, const T* channel);
};

using AllGridLoops = std::pair<GridLoops<float>, GridLoops<double>>;

/// Those for the widest vectors that this CPU has.
AllGridLoops grid_loops();

}  // namespace opyard::kernels::cpu
