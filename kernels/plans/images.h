#pragma once

// What pooling and resampling share. Their input is channels of 1 or 2 spatial dimensions, or a batch of
// such.

#include <cstdint>
#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// Refuses `self` unless it has this many spatial dimensions, and only its batch is empty.
void check_images(const Tensor& self, std::int64_t spatial_dims);

/// Refuses a list that does not hold `count` values.
void check_count(std::string_view name, IntList values, std::size_t count);

/// Refuses the dtype of `self`, and says which there could be.
[[noreturn]] void refuse_image_dtype(const Tensor& self, std::string_view allowed);

/// Refuses `grad_output` unless it has the dtype, batch and channels of `self`, and this height and width.
void check_image_gradient(const Tensor& grad_output, const Tensor& self, std::int64_t height,
                          std::int64_t width);

/// New images with the batch, channels and device of `self`. They are channels-last if it is.
Tensor make_images(const Tensor& self, std::int64_t height, std::int64_t width, ScalarType dtype);

}  // namespace opyard::kernels
