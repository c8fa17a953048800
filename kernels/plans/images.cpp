#include "kernels/plans/images.h"

#include <algorithm>

#include <opyard/kernel/check.h>
#include <opyard/kernel/tensor_spec.h>

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

Dims image_sizes(const Tensor& self, std::int64_t height, std::int64_t width) {
  Dims sizes(self.sizes());
  sizes[sizes.size() - 2] = height;
  sizes[sizes.size() - 1] = width;
  return sizes;
}

}  // namespace

void check_images(const Tensor& self, std::int64_t spatial_dims) {
  const std::int64_t batch_dims = self.dim() - spatial_dims - 1;
  if (batch_dims < 0 || batch_dims > 1 || std::ranges::count(self.sizes().subspan(batch_dims), 0) > 0) {
    OPYARD_FAIL("'self' has shape {0}, but must be [{1}] or [batch, {1}], where only the batch may be empty",
                self.sizes(), spatial_dims == 1 ? "channels, width" : "channels, height, width");
  }
}

void check_count(std::string_view name, IntList values, std::size_t count) {
  OPYARD_CHECK(values.size() == count, "'{}' is {}, but must have the length {}", name, values, count);
}

void refuse_image_dtype(const Tensor& self, std::string_view allowed) {
  OPYARD_FAIL("'self' must be {}, but is {}", allowed, self.dtype());
}

void check_image_gradient(const Tensor& grad_output, const Tensor& self, std::int64_t height,
                          std::int64_t width) {
  check_gradient("grad_output", grad_output, image_sizes(self, height, width));
  check_same_dtype("self", self, "grad_output", grad_output);
}

Tensor make_images(const Tensor& self, std::int64_t height, std::int64_t width, ScalarType dtype) {
  return TensorSpec(image_sizes(self, height, width), dtype, self.device(), apparent_format(self)).allocate();
}

}  // namespace opyard::kernels
