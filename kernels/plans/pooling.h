#pragma once

// Rules of pooling, and the windows that its arguments describe. All throw ArgumentError.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// The part of a window that lies within the input, along one dimension.
struct PoolSpan {
  std::int64_t start;
  std::int64_t count;   ///< Of its elements, which lie a dilation apart.
  std::int64_t weight;  ///< What it counts for in the divisor of a mean.
};

/// The windows along one dimension.
struct PoolAxis {
  std::int64_t input;
  std::int64_t output;
  std::int64_t kernel = 0;  ///< 0 for adaptive windows, which share out the input.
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
  PoolAxis rows;
  PoolAxis columns;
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

/// The windows over `self`. With one spatial dimension, it has a single row.
Pooling max_pooling(const Tensor& self, const SlidingWindows& windows);
Pooling mean_pooling(const Tensor& self, std::int64_t spatial_dims, const SlidingWindows& windows,
                     std::optional<std::int64_t> divisor_override);
Pooling adaptive_pooling(const Tensor& self, std::int64_t spatial_dims, IntList output_size);
/// Likewise, from the arguments of `max_pool2d_with_indices_backward`. It reads no index.
Pooling max_pooling_backward(const Tensor& grad_output, const Tensor& self, const SlidingWindows& windows,
                             const Tensor& indices);

/// The result of pooling images.
Tensor make_pooled(const Tensor& self, const Pooling& pooling, ScalarType dtype);

namespace meta {

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntList kernel_size, IntList stride,
                                                   IntList padding, IntList dilation, bool ceil_mode);
Tensor avg_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad, std::optional<std::int64_t> divisor_override);
Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size);

}  // namespace meta
}  // namespace opyard::kernels
