#pragma once

// The plans of pooling over 1 to 3 spatial dimensions, and the windows that they describe.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "kernels/plans/image_maps.h"

namespace opyard::kernels {

/// The part of a window that lies within the input, along one dimension.
struct PoolSpan {
  std::int64_t start;
  std::int64_t count;   ///< Of its elements, at steps of the dilation.
  std::int64_t weight;  ///< What it counts for in the divisor of a mean.
};

/// That of a whole window. It saturates, since the padding of three axes can exceed 64 bits.
constexpr std::int64_t weight_of(const PoolSpan& slices, const PoolSpan& rows, std::int64_t column_weight) {
  const std::int64_t area = rows.weight * column_weight;
  return slices.weight > 1 && area > INT64_MAX / slices.weight ? INT64_MAX : area * slices.weight;
}

/// The windows along one dimension. The defaults are those of a dimension that is absent.
struct PoolAxis {
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t kernel = 1;  ///< 0 for adaptive windows, which share out the input.
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  bool counts_padding = false;

  constexpr PoolSpan operator[](std::int64_t index) const {
    if (kernel == 0) {
      const std::int64_t start = index * input / output;
      const std::int64_t count = ((index + 1) * input - 1) / output + 1 - start;
      return {start, count, count};
    }
    const std::int64_t first = index * stride - padding;
    const std::int64_t skipped = steps_to(-first);
    const std::int64_t count = std::max<std::int64_t>(steps_to(input - first) - skipped, 0);
    return {first + skipped * dilation, count, counts_padding ? steps_to(input + padding - first) : count};
  }

 private:
  /// How many elements of a window lie less than `distance` after its first.
  constexpr std::int64_t steps_to(std::int64_t distance) const {
    if (distance <= 0) return 0;
    return distance > (kernel - 1) * dilation ? kernel : (distance - 1) / dilation + 1;
  }
};

struct Pooling {
  std::int64_t spatial_dims;
  std::array<PoolAxis, 3> axes = {};  ///< Those of an Extent.
  std::int64_t divisor = 0;           ///< Of every mean, or 0 for the weight of its window.
};

/// Windows of one size, at even steps. A list has a value for each spatial dimension, or one for all.
struct SlidingWindows {
  IntList kernel_size;
  IntList stride;
  IntList padding;
  IntList dilation;
  bool ceil_mode;
  bool count_include_pad = false;
};

enum class PoolKind : std::uint8_t { Max, MaxWithIndices, Mean };

/// For maxima or means.
struct PoolPlan {
  PoolKind kind;
  Pooling pooling;
  TensorSpec result;
  ImageLayout layout;
};

struct IndexedPoolPlan {
  Pooling pooling;
  TensorSpec results[2];
};

PoolPlan plan_max_pool(std::int64_t spatial_dims, const Tensor& self, const SlidingWindows& windows);
IndexedPoolPlan with_indices(const PoolPlan& maxima);
PoolPlan plan_mean_pool(std::int64_t spatial_dims, const Tensor& self, const SlidingWindows& windows,
                        std::optional<std::int64_t> divisor_override);
/// It serves for maxima too, through `with_indices`.
PoolPlan plan_adaptive_pool(std::int64_t spatial_dims, const Tensor& self, IntList output_size);

/// Windows of one size at uneven steps, which a sample for each channel and axis decides.
struct FractionalPoolPlan {
  Pooling pooling;  ///< Only its sizes count.
  TensorSpec results[2];

  /// Which of a channel's samples belongs to an axis. PyTorch has the width first for images, and last for
  /// volumes.
  std::int64_t sample_of(std::int64_t axis) const { return pooling.spatial_dims == 2 ? 2 - axis : axis; }
};

FractionalPoolPlan plan_fractional_pool(std::int64_t spatial_dims, const Tensor& self, IntList kernel_size,
                                        IntList output_size, const Tensor& random_samples);

/// Whether an adaptive mean is a plain one, which takes any batch dimensions and empty images.
inline bool is_global_pool(std::int64_t spatial_dims, const Tensor& self, IntList output_size) {
  return output_size == IntList(Dims(spatial_dims, 1)) && self.dim() >= spatial_dims;
}

template <std::int64_t SpatialDims>
PoolPlan plan_avg_pool(const Tensor& self, IntList kernel_size, IntList stride, IntList padding,
                       bool ceil_mode, bool count_include_pad,
                       std::optional<std::int64_t> divisor_override = {}) {
  return plan_mean_pool(SpatialDims, self, {kernel_size, stride, padding, {1}, ceil_mode, count_include_pad},
                        divisor_override);
}

struct UnpoolPlan {
  std::int64_t spatial_dims;
  TensorSpec result;
};

/// It reads no index.
UnpoolPlan plan_max_pool_backward(const Tensor& grad_output, const Tensor& self, const PoolPlan& forward,
                                  const Tensor& indices);
UnpoolPlan plan_fractional_pool_backward(std::int64_t spatial_dims, const Tensor& grad_output,
                                         const Tensor& self, IntList kernel_size, IntList output_size,
                                         const Tensor& indices);

/// For `max_unpool2d` and `max_unpool3d`. It too reads no index.
TensorSpec checked_unpooling(std::int64_t spatial_dims, const Tensor& self, const Tensor& indices,
                             IntList output_size);

class MeanPoolMap final : public ImageMap {
 public:
  MeanPoolMap(const Tensor& grad_output, const Tensor& self, const PoolPlan& forward);

  std::span<Tap> list_taps(std::size_t axis, std::int64_t first, std::int64_t end, Tap* room) const override;

 private:
  Pooling pooling_;
};

template <std::int64_t SpatialDims>
MeanPoolMap plan_avg_pool_backward(const Tensor& grad_output, const Tensor& self, IntList kernel_size,
                                   IntList stride, IntList padding, bool ceil_mode, bool count_include_pad,
                                   std::optional<std::int64_t> divisor_override) {
  return {grad_output, self,
          plan_avg_pool<SpatialDims>(self, kernel_size, stride, padding, ceil_mode, count_include_pad,
                                     divisor_override)};
}

/// The plan of the adaptive call whose result has this gradient.
PoolPlan adaptive_pool_under(std::int64_t spatial_dims, const Tensor& grad_output, const Tensor& self);

}  // namespace opyard::kernels
