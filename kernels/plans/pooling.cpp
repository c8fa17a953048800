#include "kernels/plans/pooling.h"

#include <limits>

#include <opyard/kernel/check.h>

#include "kernels/plans/images.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

constexpr PoolAxis single_row{.input = 1, .output = 1};

/// The windows along the spatial dimension `dim`, which counts from the end.
PoolAxis sliding_axis(const Tensor& self, std::int64_t spatial_dims, std::int64_t dim,
                      const SlidingWindows& windows) {
  const auto read = [&](std::string_view name, IntList values, std::int64_t lowest) {
    if (values.size() != 1) check_count(name, values, spatial_dims);
    const std::int64_t value = dim == -1 ? values.back() : values.front();
    // PyTorch's limit, under which no product of two overflows.
    constexpr std::int64_t highest = std::numeric_limits<std::int32_t>::max();
    if (value < lowest || value > highest) {
      OPYARD_FAIL("'{}' is {}, but must be from {} to {}", name, values, lowest, highest);
    }
    return value;
  };
  PoolAxis axis{.input = self.size(dim), .output = 0, .counts_padding = windows.count_include_pad};
  axis.kernel = read("kernel_size", windows.kernel_size, 1);
  axis.stride = windows.stride.empty() ? axis.kernel : read("stride", windows.stride, 1);
  axis.padding = read("padding", windows.padding, 0);
  axis.dilation = read("dilation", windows.dilation, 1);
  if (axis.padding > axis.kernel / 2) {
    OPYARD_FAIL("'padding' is {}, but must be at most half of 'kernel_size', {}", windows.padding,
                windows.kernel_size);
  }

  const std::int64_t reach = (axis.kernel - 1) * axis.dilation + 1;
  const std::int64_t overhang = windows.ceil_mode ? axis.stride - 1 : 0;
  const std::int64_t room = checked_sum(axis.input, 2 * axis.padding + overhang) - reach;
  if (room < 0) {
    OPYARD_FAIL("'self' has shape {}, which with 'padding' {} is too small for a window that spans {}",
                self.sizes(), windows.padding, reach);
  }
  axis.output = room / axis.stride + 1;
  // A window that hangs over must still start within the input.
  if (windows.ceil_mode && (axis.output - 1) * axis.stride >= axis.input + axis.padding) --axis.output;
  return axis;
}

Pooling sliding_pooling(const Tensor& self, std::int64_t spatial_dims, const SlidingWindows& windows) {
  check_images(self, spatial_dims);
  return {spatial_dims == 1 ? single_row : sliding_axis(self, spatial_dims, -2, windows),
          sliding_axis(self, spatial_dims, -1, windows)};
}

}  // namespace

Pooling max_pooling(const Tensor& self, const SlidingWindows& windows) {
  if (self.dtype() == ScalarType::Bool) refuse_image_dtype(self, "a number");
  return sliding_pooling(self, 2, windows);
}

Pooling mean_pooling(const Tensor& self, std::int64_t spatial_dims, const SlidingWindows& windows,
                     std::optional<std::int64_t> divisor_override) {
  if (!is_floating_point(self.dtype()) && self.dtype() != ScalarType::Int64) {
    refuse_image_dtype(self, "floating point or int64");
  }
  OPYARD_CHECK(divisor_override != 0, "'divisor_override' must not be 0");
  return sliding_pooling(self, spatial_dims, windows);
}

Pooling adaptive_pooling(const Tensor& self, std::int64_t spatial_dims, IntList output_size) {
  check_count("output_size", output_size, spatial_dims);
  // Here the channels may be empty too.
  if (self.dim() - spatial_dims < 1 || self.dim() - spatial_dims > 2 ||
      std::ranges::count(self.sizes().last(spatial_dims), 0) > 0) {
    check_images(self, spatial_dims);
  }
  if (std::ranges::min(output_size) < 0) {
    OPYARD_FAIL("'output_size' is {}, but must not be negative", output_size);
  }
  if (!is_floating_point(self.dtype()) && self.numel() > 0 && std::ranges::min(output_size) > 0) {
    refuse_image_dtype(self, "floating point");
  }
  const auto axis = [&](std::int64_t input, std::int64_t output) {
    checked_sum(0, input, output);  // The bounds of a window are found from this product.
    return PoolAxis{input, output};
  };
  return {spatial_dims == 1 ? single_row : axis(self.size(-2), output_size.front()),
          axis(self.size(-1), output_size.back())};
}

Pooling max_pooling_backward(const Tensor& grad_output, const Tensor& self, const SlidingWindows& windows,
                             const Tensor& indices) {
  const Pooling pooling = max_pooling(self, windows);
  check_image_gradient(grad_output, self, pooling.rows.output, pooling.columns.output);
  if (indices.dtype() != ScalarType::Int64 || indices.sizes() != grad_output.sizes()) {
    OPYARD_FAIL("'indices' must be int64 of shape {}, but is {} of shape {}", grad_output.sizes(),
                indices.dtype(), indices.sizes());
  }
  // The index of an empty window would send its gradient to some other element.
  for (const PoolAxis& axis : {pooling.rows, pooling.columns}) {
    for (std::int64_t i = 0; axis.dilation > axis.input && i < axis.output; ++i) {
      if (axis[i].count > 0) continue;
      OPYARD_FAIL("'dilation' is {}, so a window holds no element of 'self', whose shape is {}",
                  windows.dilation, self.sizes());
    }
  }
  return pooling;
}

Tensor make_pooled(const Tensor& self, const Pooling& pooling, ScalarType dtype) {
  return make_images(self, pooling.rows.output, pooling.columns.output, dtype);
}

std::tuple<Tensor, Tensor> meta::max_pool2d_with_indices(const Tensor& self, IntList kernel_size,
                                                         IntList stride, IntList padding, IntList dilation,
                                                         bool ceil_mode) {
  const Pooling pooling = max_pooling(self, {kernel_size, stride, padding, dilation, ceil_mode});
  return {make_pooled(self, pooling, self.dtype()), make_pooled(self, pooling, ScalarType::Int64)};
}

Tensor meta::avg_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding,
                        bool ceil_mode, bool count_include_pad,
                        std::optional<std::int64_t> divisor_override) {
  const Pooling pooling = mean_pooling(
      self, 2, {kernel_size, stride, padding, {1}, ceil_mode, count_include_pad}, divisor_override);
  return make_pooled(self, pooling, self.dtype());
}

Tensor meta::adaptive_avg_pool2d(const Tensor& self, IntList output_size) {
  return make_pooled(self, adaptive_pooling(self, 2, output_size), self.dtype());
}

}  // namespace opyard::kernels
