#include "kernels/plans/resampling.h"

#include <opyard/kernel/check.h>

#include "kernels/plans/images.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

Tensor make_padded(const Tensor& self, IntList padding, EdgeMode mode) {
  check_edge_padding(self, 2, padding, mode);
  return make_images(self, padded_size(self, padding, 1), padded_size(self, padding, 0), self.dtype());
}

Tensor make_resized(const Tensor& self, IntList output_size) {
  check_resizable(self);
  check_count("output_size", output_size, 2);
  if (std::ranges::min(output_size) < 1) {
    OPYARD_FAIL("'output_size' is {}, but must be positive", output_size);
  }
  return make_images(self, output_size[0], output_size[1], self.dtype());
}

}  // namespace

std::int64_t padded_size(const Tensor& self, IntList padding, std::int64_t from_end) {
  const std::int64_t before = padding[2 * from_end];
  return checked_sum(checked_sum(self.size(-1 - from_end), padding[2 * from_end + 1]), before);
}

void check_edge_padding(const Tensor& self, std::int64_t spatial_dims, IntList padding, EdgeMode mode) {
  check_count("padding", padding, 2 * spatial_dims);
  check_images(self, spatial_dims);
  if (self.dtype() == ScalarType::Bool) refuse_image_dtype(self, "a number");
  const auto fail = [&](std::string_view fault) {
    OPYARD_FAIL("'self' has shape {} and 'padding' is {}, which {}", self.sizes(), padding, fault);
  };
  std::int64_t emptied = 0;
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    if (mode == EdgeMode::Reflect && std::max(padding[2 * i], padding[2 * i + 1]) >= self.size(-1 - i)) {
      fail("must be less than the size of the dimension that it extends");
    }
    const std::int64_t size = padded_size(self, padding, i);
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

void check_resizable(const Tensor& self) {
  OPYARD_CHECK(self.dim() == 4, "the input has shape {}, but must be [batch, channels, height, width]",
               self.sizes());
  check_images(self, 2);
  if (!is_floating_point(self.dtype()) && self.dtype() != ScalarType::UInt8) {
    refuse_image_dtype(self, "floating point or uint8");
  }
}

Tensor meta::reflection_pad2d(const Tensor& self, IntList padding) {
  return make_padded(self, padding, EdgeMode::Reflect);
}

Tensor meta::replication_pad2d(const Tensor& self, IntList padding) {
  return make_padded(self, padding, EdgeMode::Replicate);
}

Tensor meta::upsample_nearest2d(const Tensor& self, IntList output_size, std::optional<double> /*scales_h*/,
                                std::optional<double> /*scales_w*/) {
  return make_resized(self, output_size);
}

Tensor meta::upsample_bilinear2d(const Tensor& self, IntList output_size, bool /*align_corners*/,
                                 std::optional<double> /*scales_h*/, std::optional<double> /*scales_w*/) {
  return make_resized(self, output_size);
}

}  // namespace opyard::kernels
