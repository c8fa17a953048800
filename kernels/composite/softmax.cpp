#include "kernels/plans/softmax.h"

#include <aten/kernels/softmax.h>
#include <opyard/aten/ops/_log_softmax.h>
#include <opyard/aten/ops/_softmax.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>

#include "kernels/composite/precision.h"

namespace opyard::kernels::composite {

Tensor softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  check_dtype("self", self.dtype(), dtypes::standard);
  return dtype ? opyard::_softmax(opyard::to(self, *dtype), dim, false) : opyard::_softmax(self, dim, false);
}

Tensor log_softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  check_dtype("self", self.dtype(), dtypes::standard);
  return dtype ? opyard::_log_softmax(opyard::to(self, *dtype), dim, false)
               : opyard::_log_softmax(self, dim, false);
}

Tensor softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                        ScalarType input_dtype) {
  plan_softmax_backward(SoftmaxKind::Plain, grad_output, output, dim, input_dtype);
  const Tensor gradient = widened(grad_output);
  const Tensor total = opyard::sum(opyard::mul(gradient, output), {dim}, /*keepdim=*/true);
  return packed(opyard::mul(opyard::sub(gradient, total), output), output.sizes(), input_dtype);
}

Tensor log_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                            ScalarType input_dtype) {
  plan_softmax_backward(SoftmaxKind::Log, grad_output, output, dim, input_dtype);
  const Tensor gradient = widened(grad_output);
  const Tensor total = opyard::sum(gradient, {dim}, /*keepdim=*/true);
  return packed(opyard::sub(gradient, opyard::mul(opyard::exp(widened(output)), total)), output.sizes(),
                input_dtype);
}

}  // namespace opyard::kernels::composite
