#pragma once

// What pooling and resampling share. Their input is channels of 1 to 3 spatial dimensions, or a batch of
// such.

#include <array>
#include <cstdint>
#include <string_view>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// Slices, rows and columns, which the three axes count. Absent ones come first, and are 1.
using Extent = std::array<std::int64_t, 3>;

inline Extent extent_of(IntList sizes, std::int64_t spatial_dims) {
  Extent extent{1, 1, 1};
  for (std::int64_t i = 1; i <= spatial_dims; ++i) extent[3 - i] = sizes[sizes.size() - i];
  return extent;
}

/// Refuses `self` unless it has this many spatial dimensions, and only its batch is empty.
void check_images(const Tensor& self, std::int64_t spatial_dims);

/// Refuses a list that does not hold `count` values.
void check_count(std::string_view name, IntList values, std::size_t count);

/// Channels-last for a batch that is, and otherwise Contiguous.
MemoryFormat image_format(const Tensor& images, std::int64_t spatial_dims);

/// Whether the result of an operator is channels-last where its input is. That follows PyTorch, which has no
/// rule for it.
enum class ImageLayout : std::uint8_t { Contiguous, Kept };

/// Images of this extent, with the batch, channels, dtype and device of `self`.
TensorSpec images_like(const Tensor& self, std::int64_t spatial_dims, const Extent& extent,
                       ImageLayout layout);

/// The gradient of `self`, given that of `result`, which is checked.
TensorSpec image_gradient(const Tensor& grad_output, const Tensor& self, std::int64_t spatial_dims,
                          const TensorSpec& result, ImageLayout layout);

}  // namespace opyard::kernels
