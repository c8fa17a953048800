#include "kernels/plans/softmax.h"

#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

Tensor softmax_result(const Tensor& self, std::int64_t dim, bool half_to_float) {
  if (half_to_float) OPYARD_FAIL("'half_to_float' must be false. Give softmax or log_softmax a 'dtype'.");
  checked_dim("dim", dim, self.dim());
  if (!is_floating_point(self.dtype()) && self.numel() > 0) {
    OPYARD_FAIL("'self' must be floating point, not {}. Give softmax or log_softmax a 'dtype'.",
                self.dtype());
  }
  return make_tensor(self.sizes(), self.dtype(), self.device());
}

}  // namespace

void check_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                            ScalarType input_dtype) {
  check_gradient("grad_output", grad_output, output.sizes());
  check_same_dtype("output", output, "grad_output", grad_output);
  checked_dim("dim", dim, output.dim());
  if (input_dtype != output.dtype() && computed_dtype(input_dtype) != output.dtype()) {
    OPYARD_FAIL("'input_dtype' is {}, but must be the dtype of 'output', {}, or a half dtype beside float32",
                input_dtype, output.dtype());
  }
}

Tensor meta::softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return softmax_result(self, dim, half_to_float);
}

Tensor meta::log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return softmax_result(self, dim, half_to_float);
}

}  // namespace opyard::kernels
