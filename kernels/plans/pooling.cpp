#include "kernels/plans/pooling.h"

#include <limits>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// The windows along the spatial dimension `index`.
PoolAxis sliding_axis(const Tensor& self, std::int64_t spatial_dims, std::int64_t index,
                      const SlidingWindows& windows) {
  const auto read = [&](std::string_view name, IntList values, std::int64_t lowest) {
    if (values.size() != 1) check_count(name, values, spatial_dims);
    const std::int64_t value = values[values.size() == 1 ? 0 : index];
    // PyTorch's limit, under which no product of two overflows.
    constexpr std::int64_t highest = std::numeric_limits<std::int32_t>::max();
    OPYARD_CHECK(value >= lowest && value <= highest, "'{}' is {}, but must be from {} to {}", name, values,
                 lowest, highest);
    return value;
  };
  PoolAxis axis{.input = self.size(index - spatial_dims), .counts_padding = windows.count_include_pad};
  axis.kernel = read("kernel_size", windows.kernel_size, 1);
  axis.stride = windows.stride.empty() ? axis.kernel : read("stride", windows.stride, 1);
  axis.padding = read("padding", windows.padding, 0);
  axis.dilation = read("dilation", windows.dilation, 1);
  OPYARD_CHECK(axis.padding <= axis.kernel / 2,
               "'padding' is {}, but must be at most half of 'kernel_size', {}", windows.padding,
               windows.kernel_size);

  const std::int64_t reach = (axis.kernel - 1) * axis.dilation + 1;
  const std::int64_t overhang = windows.ceil_mode ? axis.stride - 1 : 0;
  const std::int64_t room = checked_sum(axis.input, 2 * axis.padding + overhang) - reach;
  OPYARD_CHECK(room >= 0,
               "'self' has shape {}, which with 'padding' {} is too small for a window that spans {}",
               self.sizes(), windows.padding, reach);
  axis.output = room / axis.stride + 1;
  // A window that hangs over must still start within the input.
  if (windows.ceil_mode && (axis.output - 1) * axis.stride >= axis.input + axis.padding) --axis.output;
  return axis;
}

Pooling sliding_windows(std::int64_t spatial_dims, const Tensor& self, const SlidingWindows& windows) {
  check_images(self, spatial_dims);
  Pooling pooling{spatial_dims};
  for (std::int64_t i = 0; i < spatial_dims; ++i)
    pooling.axes[3 - spatial_dims + i] = sliding_axis(self, spatial_dims, i, windows);
  return pooling;
}

Pooling adaptive_windows(std::int64_t spatial_dims, const Tensor& self, IntList output_size) {
  Pooling pooling{spatial_dims};
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const std::int64_t input = self.size(i - spatial_dims);
    checked_sum(0, input, output_size[i]);  // The bounds of a window are found from this product.
    pooling.axes[3 - spatial_dims + i] = {.input = input, .output = output_size[i], .kernel = 0};
  }
  return pooling;
}

PoolPlan plan_of(PoolKind kind, const Tensor& self, const Pooling& pooling, ImageLayout layout) {
  const auto& [slices, rows, columns] = pooling.axes;
  return {kind, pooling,
          images_like(self, pooling.spatial_dims, {slices.output, rows.output, columns.output}, layout),
          layout};
}

/// That of all but sliding maxima.
ImageLayout pooled_layout(std::int64_t spatial_dims) {
  return spatial_dims == 2 ? ImageLayout::Kept : ImageLayout::Contiguous;
}

PoolPlan fractional_windows(std::int64_t spatial_dims, const Tensor& self, IntList kernel_size,
                            IntList output_size) {
  check_count("kernel_size", kernel_size, spatial_dims);
  check_count("output_size", output_size, spatial_dims);
  check_images(self, spatial_dims);
  OPYARD_CHECK(std::ranges::min(kernel_size) > 0 && std::ranges::min(output_size) >= 0,
               "'kernel_size' is {} and must be positive, and 'output_size' is {} and must not be negative",
               kernel_size, output_size);
  Pooling pooling{spatial_dims};
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const std::int64_t input = self.size(i - spatial_dims);
    OPYARD_CHECK(output_size[i] - 1 <= input - kernel_size[i],
                 "'self' has shape {}, which is too small for {} different windows of the size {}",
                 self.sizes(), output_size, kernel_size);
    pooling.axes[3 - spatial_dims + i] = {.input = input, .output = output_size[i], .kernel = kernel_size[i]};
  }
  return plan_of(PoolKind::Max, self, pooling, ImageLayout::Contiguous);
}

void check_pool_indices(const Tensor& indices, IntList sizes) {
  OPYARD_CHECK(indices.dtype() == ScalarType::Int64 && indices.sizes() == sizes,
               "'indices' must be int64 of shape {}, but is {} of shape {}", sizes, indices.dtype(),
               indices.sizes());
}

}  // namespace

PoolPlan plan_max_pool(std::int64_t spatial_dims, const Tensor& self, const SlidingWindows& windows) {
  return plan_of(PoolKind::Max, self, sliding_windows(spatial_dims, self, windows), ImageLayout::Kept);
}

IndexedPoolPlan with_indices(const PoolPlan& maxima) {
  IndexedPoolPlan plan{maxima.pooling, {maxima.result, maxima.result}};
  plan.results[1].dtype = ScalarType::Int64;
  return plan;
}

PoolPlan plan_mean_pool(std::int64_t spatial_dims, const Tensor& self, const SlidingWindows& windows,
                        std::optional<std::int64_t> divisor_override) {
  OPYARD_CHECK(divisor_override != 0, "'divisor_override' must not be 0");
  Pooling pooling = sliding_windows(spatial_dims, self, windows);
  // In three dimensions PyTorch does not let padding make up for a small input.
  for (const PoolAxis& axis : pooling.axes) {
    OPYARD_CHECK(spatial_dims < 3 || axis.kernel <= axis.input,
                 "'self' has shape {}, which is too small for 'kernel_size' {}", self.sizes(),
                 windows.kernel_size);
  }
  pooling.divisor = divisor_override.value_or(0);
  return plan_of(PoolKind::Mean, self, pooling, pooled_layout(spatial_dims));
}

PoolPlan plan_adaptive_pool(std::int64_t spatial_dims, const Tensor& self, IntList output_size) {
  check_count("output_size", output_size, spatial_dims);
  // Here the channels may be empty too.
  if (self.dim() - spatial_dims < 1 || self.dim() - spatial_dims > 2 ||
      std::ranges::count(self.sizes().last(spatial_dims), 0) > 0) {
    check_images(self, spatial_dims);
  }
  const std::int64_t least = std::ranges::min(output_size);
  OPYARD_CHECK(least >= 0, "'output_size' is {}, but must not be negative", output_size);
  // As in PyTorch, an empty result may be of any standard dtype.
  OPYARD_CHECK(is_floating_point(self.dtype()) || self.numel() == 0 || least == 0,
               "'self' must be floating point, but is {}", self.dtype());
  return plan_of(PoolKind::Mean, self, adaptive_windows(spatial_dims, self, output_size),
                 pooled_layout(spatial_dims));
}

FractionalPoolPlan plan_fractional_pool(std::int64_t spatial_dims, const Tensor& self, IntList kernel_size,
                                        IntList output_size, const Tensor& random_samples) {
  const IndexedPoolPlan plan = with_indices(fractional_windows(spatial_dims, self, kernel_size, output_size));
  check_same_dtype("self", self, "random_samples", random_samples);
  const std::int64_t batch = self.dim() == spatial_dims + 2 ? self.size(0) : 1;
  const std::int64_t channels = self.size(-1 - spatial_dims);
  OPYARD_CHECK(random_samples.dim() == 3 && random_samples.size(0) >= batch &&
                   random_samples.size(1) == channels && random_samples.size(2) == spatial_dims,
               "'random_samples' has shape {}, but must have [{}, {}, {}]", random_samples.sizes(), batch,
               channels, spatial_dims);
  return {plan.pooling, {plan.results[0], plan.results[1]}};
}

UnpoolPlan plan_max_pool_backward(const Tensor& grad_output, const Tensor& self, const PoolPlan& forward,
                                  const Tensor& indices) {
  const std::int64_t spatial_dims = forward.pooling.spatial_dims;
  UnpoolPlan plan{spatial_dims,
                  image_gradient(grad_output, self, spatial_dims, forward.result, forward.layout)};
  check_pool_indices(indices, grad_output.sizes());
  // The index of an empty window would send its gradient to some other element.
  for (const PoolAxis& axis : forward.pooling.axes) {
    for (std::int64_t i = 0; axis.dilation > axis.input && i < axis.output; ++i) {
      OPYARD_CHECK(axis[i].count > 0,
                   "'dilation' holds {}, so a window holds no element of 'self', whose shape is {}",
                   axis.dilation, self.sizes());
    }
  }
  return plan;
}

UnpoolPlan plan_fractional_pool_backward(std::int64_t spatial_dims, const Tensor& grad_output,
                                         const Tensor& self, IntList kernel_size, IntList output_size,
                                         const Tensor& indices) {
  return plan_max_pool_backward(grad_output, self,
                                fractional_windows(spatial_dims, self, kernel_size, output_size), indices);
}

TensorSpec checked_unpooling(std::int64_t spatial_dims, const Tensor& self, const Tensor& indices,
                             IntList output_size) {
  check_dtype("self", self.dtype(), dtypes::floating);
  check_count("output_size", output_size, spatial_dims);
  // Here the channels may be empty too, if they come first.
  if (self.dim() != spatial_dims + 1 || std::ranges::count(self.sizes().subspan(1), 0) > 0)
    check_images(self, spatial_dims);
  check_pool_indices(indices, self.sizes());
  OPYARD_CHECK(std::ranges::min(output_size) >= 0, "'output_size' is {}, but must not be negative",
               output_size);
  return images_like(self, spatial_dims, extent_of(output_size, spatial_dims), pooled_layout(spatial_dims));
}

PoolPlan adaptive_pool_under(std::int64_t spatial_dims, const Tensor& grad_output, const Tensor& self) {
  OPYARD_CHECK(grad_output.dim() >= spatial_dims, "'grad_output' must hold images, but has shape {}",
               grad_output.sizes());
  return plan_adaptive_pool(spatial_dims, self, grad_output.sizes().last(spatial_dims));
}

MeanPoolMap::MeanPoolMap(const Tensor& grad_output, const Tensor& self, const PoolPlan& forward)
    : pooling_(forward.pooling) {
  spatial_dims = pooling_.spatial_dims;
  result = image_gradient(grad_output, self, spatial_dims, forward.result, forward.layout);
  for (std::size_t i = 0; i < 3; ++i) {
    const PoolAxis& axis = pooling_.axes[i];
    max_taps[i] = std::min(
        axis.input, axis.kernel > 0 ? axis.kernel : axis.input / std::max<std::int64_t>(axis.output, 1) + 2);
  }
}

std::span<Tap> MeanPoolMap::list_taps(std::size_t axis, std::int64_t first, std::int64_t end,
                                      Tap* room) const {
  Tap* taps = room;
  for (std::int64_t output = first; output < end; ++output) {
    const PoolSpan span = pooling_.axes[axis][output];
    // One axis takes the whole of a given divisor.
    const std::int64_t share = pooling_.divisor == 0 ? span.weight : axis == 2 ? pooling_.divisor : 1;
    for (std::int64_t i = 0; i < span.count; ++i)
      *taps++ = {output, span.start + i, 1 / static_cast<double>(share)};
  }
  return {room, taps};
}

}  // namespace opyard::kernels
