#include "kernels/plans/resampling.h"

#include "kernels/plans/images.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

Tensor make_padded(std::string_view op, const Tensor& self, IntList padding, EdgeMode mode) {
  check_edge_padding(op, self, 2, padding, mode);
  return make_images(self, padded_size(op, self, padding, 1), padded_size(op, self, padding, 0),
                     self.dtype());
}

Tensor make_resized(std::string_view op, const Tensor& self, IntList output_size) {
  check_resizable(op, self);
  check_count(op, "output_size", output_size, 2);
  if (std::ranges::min(output_size) < 1) {
    refuse(op, "'output_size' is {}, but must be positive", to_string(output_size));
  }
  return make_images(self, output_size[0], output_size[1], self.dtype());
}

}  // namespace

std::int64_t padded_size(std::string_view op, const Tensor& self, IntList padding, std::int64_t from_end) {
  const std::int64_t before = padding[2 * from_end];
  return checked_sum(op, checked_sum(op, self.size(-1 - from_end), padding[2 * from_end + 1]), before);
}

void check_edge_padding(std::string_view op, const Tensor& self, std::int64_t spatial_dims, IntList padding,
                        EdgeMode mode) {
  check_count(op, "padding", padding, 2 * spatial_dims);
  check_images(op, self, spatial_dims);
  if (self.dtype() == ScalarType::Bool) refuse_image_dtype(op, self, "a number");
  const auto fail = [&](std::string_view fault) {
    refuse(op, "'self' has shape {} and 'padding' is {}, which {}", to_string(self.sizes()),
           to_string(padding), fault);
  };
  std::int64_t emptied = 0;
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    if (mode == EdgeMode::Reflect && std::max(padding[2 * i], padding[2 * i + 1]) >= self.size(-1 - i)) {
      fail("must be less than the size of the dimension that it extends");
    }
    const std::int64_t size = padded_size(op, self, padding, i);
    if (size < 0) fail("cuts off more than there is");
    if (size == 0) ++emptied;
  }
  // As in PyTorch, a reflection may empty one dimension of two.
  if (emptied >= (mode == EdgeMode::Reflect ? spatial_dims : 1)) fail("leaves nothing");
}

double ResizedAxis::fixed_point_unit() const {
  for (std::int64_t index = 0; index < output; ++index) {
    const Blend<float> blend = fixed_point(index, 0x1p15);
    if (std::max(blend.first_weight, blend.second_weight) >= 1) return 0x1p14;
  }
  return 0x1p15;
}

void check_resizable(std::string_view op, const Tensor& self) {
  if (self.dim() != 4) {
    refuse(op, "the input has shape {}, but must be [batch, channels, height, width]",
           to_string(self.sizes()));
  }
  check_images(op, self, 2);
  if (!is_floating_point(self.dtype()) && self.dtype() != ScalarType::UInt8) {
    refuse_image_dtype(op, self, "floating point or uint8");
  }
}

Tensor meta::reflection_pad2d(const Tensor& self, IntList padding) {
  return make_padded("aten::reflection_pad2d", self, padding, EdgeMode::Reflect);
}

Tensor meta::replication_pad2d(const Tensor& self, IntList padding) {
  return make_padded("aten::replication_pad2d", self, padding, EdgeMode::Replicate);
}

Tensor meta::upsample_nearest2d(const Tensor& self, IntList output_size, std::optional<double> /*scales_h*/,
                                std::optional<double> /*scales_w*/) {
  return make_resized("aten::upsample_nearest2d", self, output_size);
}

Tensor meta::upsample_bilinear2d(const Tensor& self, IntList output_size, bool /*align_corners*/,
                                 std::optional<double> /*scales_h*/, std::optional<double> /*scales_w*/) {
  return make_resized("aten::upsample_bilinear2d", self, output_size);
}

}  // namespace opyard::kernels
