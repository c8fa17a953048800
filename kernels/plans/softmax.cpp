#include "kernels/plans/softmax.h"

#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>

#include "kernels/plans/gradients.h"

namespace opyard::kernels {

SoftmaxPlan plan_softmax(SoftmaxKind kind, const Tensor& self, std::int64_t dim, bool half_to_float) {
  OPYARD_CHECK(!half_to_float, "'half_to_float' must be false. Give softmax or log_softmax a 'dtype'.");
  SoftmaxPlan plan{kind, checked_dim("dim", dim, self.dim()), {self.sizes(), self.dtype(), self.device()}};
  OPYARD_CHECK(dtypes::floating.contains(self.dtype()) || self.numel() == 0,
               "'self' must be floating point, not {}. Give softmax or log_softmax a 'dtype'.", self.dtype());
  plan.result.overwrites = Overwrites::FirstInput;
  return plan;
}

SoftmaxPlan plan_softmax_backward(SoftmaxKind kind, const Tensor& grad_output, const Tensor& output,
                                  std::int64_t dim, ScalarType input_dtype) {
  check_dtype("grad_output", grad_output.dtype(), dtypes::floating);
  check_gradient_shape("grad_output", grad_output, output.sizes());
  check_same_dtype("output", output, "grad_output", grad_output);
  OPYARD_CHECK(dtypes::floating.contains(input_dtype) &&
                   (input_dtype == output.dtype() || computed_dtype(input_dtype) == output.dtype()),
               "'input_dtype' is {}, but must be the dtype of 'output', {}, or a half dtype beside float32",
               input_dtype, output.dtype());
  return {kind, checked_dim("dim", dim, output.dim()), {output.sizes(), input_dtype, output.device()}};
}

}  // namespace opyard::kernels
