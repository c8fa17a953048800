#include "kernels/plans/images.h"

#include <algorithm>

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {

void check_images(const Tensor& self, std::int64_t spatial_dims) {
  constexpr std::string_view names[] = {"width", "height, width", "depth, height, width"};
  const std::int64_t batch_dims = self.dim() - spatial_dims - 1;
  OPYARD_CHECK(
      (batch_dims == 0 || batch_dims == 1) && std::ranges::count(self.sizes().subspan(batch_dims), 0) == 0,
      "'self' has shape {0}, but must be [channels, {1}] or [batch, channels, {1}], where only the batch may "
      "be empty",
      self.sizes(), names[spatial_dims - 1]);
}

void check_count(std::string_view name, IntList values, std::size_t count) {
  OPYARD_CHECK(values.size() == count, "'{}' is {}, but must have the length {}", name, values, count);
}

MemoryFormat image_format(const Tensor& images, std::int64_t spatial_dims) {
  return images.dim() == spatial_dims + 2 ? apparent_format(images) : MemoryFormat::Contiguous;
}

TensorSpec images_like(const Tensor& self, std::int64_t spatial_dims, const Extent& extent,
                       ImageLayout layout) {
  Dims sizes(self.sizes());
  for (std::int64_t i = 1; i <= spatial_dims; ++i) sizes[sizes.size() - i] = extent[3 - i];
  return {sizes, self.dtype(), self.device(),
          layout == ImageLayout::Kept ? image_format(self, spatial_dims) : MemoryFormat::Contiguous};
}

TensorSpec image_gradient(const Tensor& grad_output, const Tensor& self, std::int64_t spatial_dims,
                          const TensorSpec& result, ImageLayout layout) {
  check_dtype("grad_output", grad_output.dtype(), dtypes::floating);
  check_gradient_shape("grad_output", grad_output, result.sizes);
  check_same_dtype("self", self, "grad_output", grad_output);
  return images_like(self, spatial_dims, extent_of(self.sizes(), spatial_dims), layout);
}

}  // namespace opyard::kernels
