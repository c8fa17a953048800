#include "kernels/plans/images.h"

#include <algorithm>

#include "kernels/plans/gradients.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {
namespace {

Dims image_sizes(const Tensor& self, std::int64_t height, std::int64_t width) {
  Dims sizes(self.sizes());
  sizes[sizes.size() - 2] = height;
  sizes[sizes.size() - 1] = width;
  return sizes;
}

}  // namespace

void check_images(std::string_view op, const Tensor& self, std::int64_t spatial_dims) {
  const std::int64_t batch_dims = self.dim() - spatial_dims - 1;
  if (batch_dims < 0 || batch_dims > 1 || std::ranges::count(self.sizes().subspan(batch_dims), 0) > 0) {
    refuse(op, "'self' has shape {0}, but must be [{1}] or [batch, {1}], where only the batch may be empty",
           to_string(self.sizes()), spatial_dims == 1 ? "channels, width" : "channels, height, width");
  }
}

void check_count(std::string_view op, std::string_view name, IntList values, std::size_t count) {
  if (values.size() != count) {
    refuse(op, "'{}' is {}, but must have the length {}", name, to_string(values), count);
  }
}

void refuse_image_dtype(std::string_view op, const Tensor& self, std::string_view allowed) {
  refuse(op, "'self' must be {}, but is {}", allowed, to_string(self.dtype()));
}

void check_image_gradient(std::string_view op, const Tensor& grad_output, const Tensor& self,
                          std::int64_t height, std::int64_t width) {
  check_gradient(op, "grad_output", grad_output, image_sizes(self, height, width));
  check_same_dtype(op, "self", self, "grad_output", grad_output);
}

Tensor make_images(const Tensor& self, std::int64_t height, std::int64_t width, ScalarType dtype) {
  return make_formatted_tensor("aten::empty", image_sizes(self, height, width), apparent_format(self), dtype,
                               self.device());
}

}  // namespace opyard::kernels
