#include "kernels/plans/gradients.h"

#include <opyard/kernel/check.h>

namespace opyard::kernels {

void check_gradient_shape(std::string_view name, const Tensor& gradient, IntList sizes) {
  OPYARD_CHECK(gradient.sizes() == sizes, "'{}' has shape {}, but must have that of the result, {}", name,
               gradient.sizes(), sizes);
}

void check_gradient(std::string_view name, const Tensor& gradient, IntList sizes) {
  OPYARD_CHECK(is_floating_point(gradient.dtype()), "'{}' must be floating point, not {}", name,
               gradient.dtype());
  check_gradient_shape(name, gradient, sizes);
}

void check_output_mask(const std::vector<bool>& output_mask) {
  OPYARD_CHECK(output_mask.size() == 3, "'output_mask' must hold 3 values, not {}", output_mask.size());
}

}  // namespace opyard::kernels
