#include "kernels/plans/resampling.h"

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

void check_resizable(const Tensor& self) {
  OPYARD_CHECK(self.dim() == 4, "the input has shape {}, but must be [batch, channels, height, width]",
               self.sizes());
  check_images(self, 2);
}

template <class Real>
Tap* add_blend(const Blend<Real>& blend, std::int64_t output, Tap* taps) {
  if (blend.first_weight != 0) *taps++ = {output, blend.first, blend.first_weight};
  if (blend.second_weight != 0) *taps++ = {output, blend.second, blend.second_weight};
  return taps;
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
  PaddedAxis axes[2];  // From the last dimension on, as in `padding`.
  std::int64_t emptied = 0;
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const std::int64_t input = self.size(-1 - i);
    const std::int64_t before = padding[2 * i];
    const std::int64_t after = padding[2 * i + 1];
    check(mode != EdgeMode::Reflect || std::max(before, after) < input,
          "must be less than the size of the dimension that it extends");
    axes[i] = {mode, input, checked_sum(checked_sum(input, after), before), before};
    check(axes[i].output >= 0, "cuts off more than there is");
    if (axes[i].output == 0) ++emptied;
  }
  // As in PyTorch, a reflection may empty one dimension of two.
  check(emptied < (mode == EdgeMode::Reflect ? spatial_dims : 1), "leaves nothing");
  return {spatial_dims, axes[1], axes[0],
          images_like(self, spatial_dims, {1, axes[1].output, axes[0].output})};
}

Resizing checked_resizing(const Tensor& input, std::optional<IntList> output_size,
                          const std::optional<std::vector<double>>& scale_factors) {
  OPYARD_CHECK(output_size.has_value() != scale_factors.has_value(),
               "exactly one of 'output_size' and 'scale_factors' must be given");
  if (output_size) return {Dims(*output_size), {}, {}};
  check_resizable(input);
  OPYARD_CHECK(scale_factors->size() == 2, "'scale_factors' must have the length 2, but has {}",
               scale_factors->size());
  Resizing to{Dims(), scale_factors->front(), scale_factors->back()};
  for (const std::size_t i : {0, 1}) {
    const double factor = (*scale_factors)[i];
    const double size = static_cast<double>(input.sizes()[2 + i]) * factor;
    OPYARD_CHECK(size >= 1 && size < 0x1p63,
                 "'scale_factors' holds {}, which turns the size {} into {}. That must be from 1 to 2^63.",
                 factor, input.sizes()[2 + i], size);
    to.size.push_back(static_cast<std::int64_t>(size));
  }
  return to;
}

ResizePlan plan_resize(Interpolation interpolation, const Tensor& self, const Resizing& to,
                       bool align_corners) {
  check_resizable(self);
  check_count("output_size", to.size, 2);
  OPYARD_CHECK(std::ranges::min(to.size) > 0, "'output_size' is {}, but must be positive", to.size);
  return {interpolation,
          {self.size(2), to.size[0], to.scale_h, align_corners},
          {self.size(3), to.size[1], to.scale_w, align_corners},
          images_like(self, 2, {1, to.size[0], to.size[1]})};
}

PaddingMap::PaddingMap(const Tensor& grad_output, const Tensor& self, const PaddingPlan& forward)
    : rows_(forward.rows), columns_(forward.columns) {
  spatial_dims = forward.spatial_dims;
  result = image_gradient(grad_output, self, spatial_dims, forward.result);
}

Tap* PaddingMap::add_taps(std::size_t axis, std::int64_t output, Tap* taps) const {
  *taps = {output, (axis == 1 ? rows_ : columns_).source(output), 1};
  return taps + 1;
}

ResizeMap::ResizeMap(Interpolation interpolation, const Tensor& grad_output, IntList input_size,
                     const Resizing& to, bool align_corners)
    : interpolation_(interpolation) {
  check_count("output_size", to.size, 2);
  check_count("input_size", input_size, 4);
  OPYARD_CHECK(std::ranges::min(to.size) > 0 && std::ranges::min(input_size.subspan(1)) > 0,
               "'output_size' is {} and 'input_size' is {}, but all sizes except the batch must be positive",
               to.size, input_size);
  check_dtype("grad_output", grad_output.dtype(), dtypes::floating);
  check_gradient_shape("grad_output", grad_output, {input_size[0], input_size[1], to.size[0], to.size[1]});
  rows_ = {input_size[2], to.size[0], to.scale_h, align_corners};
  columns_ = {input_size[3], to.size[1], to.scale_w, align_corners};
  result = images_like(grad_output, 2, extent_of(input_size, 2));
  max_taps = {1, 2, 2};
}

Tap* ResizeMap::add_taps(std::size_t axis, std::int64_t output, Tap* taps) const {
  const ResizedAxis& along = axis == 1 ? rows_ : columns_;
  if (interpolation_ == Interpolation::Nearest) {
    *taps = {output, along.nearest(output), 1};
    return taps + 1;
  }
  return result.dtype == ScalarType::Float64 ? add_blend(along.linear<double>(output), output, taps)
                                             : add_blend(along.linear<float>(output), output, taps);
}

}  // namespace opyard::kernels
