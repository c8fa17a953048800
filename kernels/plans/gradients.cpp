#include "kernels/plans/gradients.h"

#include "kernels/plans/refuse.h"

namespace opyard::kernels {

void check_gradient_shape(std::string_view op, std::string_view name, const Tensor& gradient, IntList sizes) {
  if (gradient.sizes() != sizes) {
    refuse(op, "'{}' has shape {}, but must have that of the result, {}", name, to_string(gradient.sizes()),
           to_string(sizes));
  }
}

void check_gradient(std::string_view op, std::string_view name, const Tensor& gradient, IntList sizes) {
  if (!is_floating_point(gradient.dtype())) {
    refuse(op, "'{}' must be floating point, not {}", name, to_string(gradient.dtype()));
  }
  check_gradient_shape(op, name, gradient, sizes);
}

void check_output_mask(std::string_view op, const std::vector<bool>& output_mask) {
  if (output_mask.size() != 3) refuse(op, "'output_mask' must hold 3 values, not {}", output_mask.size());
}

}  // namespace opyard::kernels
