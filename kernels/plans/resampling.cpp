#include "kernels/plans/resampling.h"

#include "kernels/plans/filters.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

void check_resizable(const Tensor& self, std::int64_t spatial_dims) {
  constexpr std::string_view names[] = {"width", "height, width", "depth, height, width"};
  OPYARD_CHECK(self.dim() == spatial_dims + 2, "the input has shape {}, but must be [batch, channels, {}]",
               self.sizes(), names[spatial_dims - 1]);
  check_images(self, spatial_dims);
}

/// Whether a scale counts, which it does not for every size that it may lead to.
bool heeds_scale(const ResizedAxis& axis, IntList input, IntList output, ScalarType dtype) {
  if (axis.interpolation == Interpolation::Area) return input != output;
  if (axis.interpolation == Interpolation::Nearest && input.size() == 2)
    return axis.output != axis.input && axis.output - axis.input != axis.input;
  return axis.output != axis.input || axis.picks_pixels() ||
         (axis.interpolation == Interpolation::Cubic && dtype != ScalarType::UInt8);
}

/// `input` holds the spatial sizes.
std::array<ResizedAxis, 3> resized_axes(Interpolation interpolation, IntList input, const Resizing& to,
                                        bool align_corners, ScalarType dtype) {
  std::array<ResizedAxis, 3> axes;
  bool grows = false;
  for (std::size_t i = 0; i < input.size(); ++i) {
    ResizedAxis& axis = axes[3 - input.size() + i];
    axis = {interpolation, input[i], to.size[i], 0, align_corners};
    if (to.scales[i] > 0 && heeds_scale(axis, input, to.size, dtype)) axis.scale = *to.scales[i];
    if (interpolation != Interpolation::Area || !(to.scales[i] > 0)) {
      grows |= axis.output > axis.input;
      continue;
    }
    grows |= to.scales[i] > 1;
    OPYARD_CHECK(
        std::floor(static_cast<double>(axis.input) * *to.scales[i]) == static_cast<double>(axis.output),
        "'output_size' is {}, but the scale {} does not turn the size {} into {}", to.size, *to.scales[i],
        axis.input, axis.output);
  }
  for (ResizedAxis& axis : axes) {
    if (grows && axis.interpolation == Interpolation::Area) axis.interpolation = Interpolation::CoarseArea;
  }
  return axes;
}

/// Whether a gradient is channels-last where `grad_output` is.
ImageLayout resized_gradient_layout(Interpolation interpolation, std::int64_t spatial_dims) {
  const bool is_kept = interpolation == Interpolation::Linear ||
                       interpolation == Interpolation::AntialiasedLinear ||
                       (interpolation <= Interpolation::NearestExact && spatial_dims == 2);
  return is_kept ? ImageLayout::Kept : ImageLayout::Contiguous;
}

}  // namespace

double ResizedAxis::fixed_point_unit() const {
  for (std::int64_t index = 0; index < output; ++index) {
    const Blend<float> blend = fixed_point(index, 0x1p15);
    if (std::max(blend.first_weight, blend.second_weight) >= 1) return 0x1p14;
  }
  return 0x1p15;
}

PaddingPlan plan_edge_padding(EdgeMode mode, std::int64_t spatial_dims, const Tensor& self, IntList padding) {
  check_count("padding", padding, 2 * spatial_dims);
  check_images(self, spatial_dims);
  const auto check = [&](bool holds, std::string_view fault) {
    OPYARD_CHECK(holds, "'self' has shape {} and 'padding' is {}, which {}", self.sizes(), padding, fault);
  };
  std::array<PaddedAxis, 3> axes;
  std::int64_t emptied = 0;
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const std::int64_t input = self.size(-1 - i);
    const std::int64_t before = padding[2 * i];
    const std::int64_t after = padding[2 * i + 1];
    check(mode != EdgeMode::Reflect || std::max(before, after) < input,
          "must be less than the size of the dimension that it extends");
    axes[2 - i] = {mode, input, checked_sum(checked_sum(input, after), before), before};
    check(axes[2 - i].output >= 0, "cuts off more than there is");
    if (axes[2 - i].output == 0) ++emptied;
  }
  // As in PyTorch, a reflection may empty one dimension of two.
  check(emptied < (mode == EdgeMode::Reflect && spatial_dims == 2 ? 2 : 1), "leaves nothing");
  return {
      spatial_dims, axes,
      images_like(self, spatial_dims, {axes[0].output, axes[1].output, axes[2].output}, ImageLayout::Kept)};
}

PaddingPlan plan_circular_padding(const Tensor& self, IntList pad) {
  const auto check = [&](bool holds, std::string_view fault) {
    OPYARD_CHECK(holds, "'self' has shape {} and 'pad' is {}, which {}", self.sizes(), pad, fault);
  };
  const std::int64_t spatial_dims = std::ssize(pad) / 2;
  const std::int64_t others = self.dim() - spatial_dims;
  check(pad.size() % 2 == 0 && spatial_dims >= 1 && spatial_dims <= 3 && (others == 1 || others == 2),
        "must hold 1 to 3 pairs, and leave 1 or 2 dimensions as they are");
  std::array<PaddedAxis, 3> axes;
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const std::int64_t input = self.size(-1 - i);
    const std::int64_t before = pad[2 * i];
    const std::int64_t after = pad[2 * i + 1];
    const std::int64_t kept =
        checked_sum(input + std::min<std::int64_t>(before, 0), std::min<std::int64_t>(after, 0));
    check(kept >= 0, "cuts off more than there is");
    check(std::max(before, after) <= kept, "would wrap around more than once");
    axes[2 - i] = {EdgeMode::Circular, input, checked_sum(checked_sum(input, after), before), before};
  }
  return {spatial_dims, axes,
          images_like(self, spatial_dims, {axes[0].output, axes[1].output, axes[2].output},
                      ImageLayout::Contiguous)};
}

Resizing checked_resizing(std::int64_t spatial_dims, const Tensor& input, std::optional<IntList> output_size,
                          const std::optional<std::vector<double>>& scale_factors) {
  OPYARD_CHECK(output_size.has_value() != scale_factors.has_value(),
               "exactly one of 'output_size' and 'scale_factors' must be given");
  Resizing to(output_size.value_or(IntList()), {});
  if (output_size) return to;
  check_resizable(input, spatial_dims);
  OPYARD_CHECK(std::ssize(*scale_factors) == spatial_dims,
               "'scale_factors' must have the length {}, but has {}", spatial_dims, scale_factors->size());
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const double factor = (*scale_factors)[i];
    const double size = static_cast<double>(input.size(2 + i)) * factor;
    OPYARD_CHECK(size >= 1 && size < 0x1p63,
                 "'scale_factors' holds {}, which turns the size {} into {}. That must be from 1 to 2^63.",
                 factor, input.size(2 + i), size);
    to.size.push_back(static_cast<std::int64_t>(size));
    to.scales[i] = factor;
  }
  return to;
}

ResizePlan plan_resize(Interpolation interpolation, std::int64_t spatial_dims, const Tensor& self,
                       const Resizing& to, bool align_corners) {
  check_resizable(self, spatial_dims);
  check_count("output_size", to.size, spatial_dims);
  OPYARD_CHECK(std::ranges::min(to.size) > 0, "'output_size' is {}, but must be positive", to.size);
  return {spatial_dims, resized_axes(interpolation, self.sizes().subspan(2), to, align_corners, self.dtype()),
          images_like(self, spatial_dims, extent_of(to.size, spatial_dims), ImageLayout::Kept)};
}

PaddingMap::PaddingMap(EdgeMode mode, std::int64_t dims, const Tensor& grad_output, const Tensor& self,
                       IntList padding) {
  const PaddingPlan forward = plan_edge_padding(mode, dims, self, padding);
  spatial_dims = dims;
  axes_ = forward.axes;
  result = image_gradient(grad_output, self, dims, forward.result, ImageLayout::Kept);
}

std::span<Tap> PaddingMap::list_taps(std::size_t axis, std::int64_t first, std::int64_t end,
                                     Tap* room) const {
  const PaddedAxis along = axes_[axis];
  for (std::int64_t output = first; output < end; ++output)
    room[output - first] = {output, along.source(output), 1};
  return {room, room + (end - first)};
}

ResizeMap::ResizeMap(Interpolation interpolation, std::int64_t dims, const Tensor& grad_output,
                     IntList input_size, const Resizing& to, bool align_corners) {
  check_count("output_size", to.size, dims);
  check_count("input_size", input_size, dims + 2);
  OPYARD_CHECK(std::ranges::min(to.size) > 0 && std::ranges::min(input_size.subspan(1)) > 0,
               "'output_size' is {} and 'input_size' is {}, but all sizes except the batch must be positive",
               to.size, input_size);
  check_dtype("grad_output", grad_output.dtype(), dtypes::floating);
  Dims sizes(input_size.first(2));
  for (const std::int64_t size : to.size) sizes.push_back(size);
  check_gradient_shape("grad_output", grad_output, sizes);
  spatial_dims = dims;
  axes_ = resized_axes(interpolation, input_size.subspan(2), to, align_corners, grad_output.dtype());
  result = images_like(grad_output, dims, extent_of(input_size, dims),
                       resized_gradient_layout(interpolation, dims));
  std::ranges::transform(axes_, max_taps.begin(), filter_width);
}

std::span<Tap> ResizeMap::list_taps(std::size_t axis, std::int64_t first, std::int64_t end, Tap* room) const {
  return list_filter_taps(axes_[axis], result.dtype, first, end, room);
}

}  // namespace opyard::kernels
