#include <numbers>

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/erf.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/hardtanh_backward.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/sigmoid.h>
#include <opyard/aten/ops/sigmoid_backward.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/gradients.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/activations.h"
#include "kernels/plans/softmax.h"

namespace opyard::kernels::composite {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

Tensor gelu_slope(const Tensor& x) {
  const Tensor distribution = opyard::erf(x * (sqrt2 / 2)) * 0.5 + 0.5;
  return opyard::add(distribution, x * opyard::exp(x * x * -0.5), inv_sqrtpi / sqrt2);
}

/// That of `x * sigmoid(a * x + b * x^3)`.
Tensor tanh_gelu_slope(const Tensor& x) {
  constexpr double a = 2 * sqrt2 * inv_sqrtpi;
  constexpr double b = 0.044715 * a;
  const Tensor square = x * x;
  const Tensor gate = opyard::sigmoid(x * (square * b + a));
  return gate + opyard::sigmoid_backward(x, gate) * (square * (3 * b) + a);
}

/// The dtype of the gradient of an activation. It makes an error name these arguments.
ScalarType checked_dtype(const Tensor& grad_output, const Tensor& self) {
  const Operand operands[] = {{"grad_output", grad_output}, {"self", self}};
  const ScalarType dtype = promoted_dtype(traits::floats, operands);
  if (grad_output.sizes() != self.sizes()) broadcast_sizes(operands);
  return dtype;
}

}  // namespace

Tensor gelu_backward(const Tensor& grad_output, const Tensor& self, std::string_view approximate) {
  const ScalarType dtype = checked_dtype(grad_output, self);
  const Tensor x = as(self, computed_dtype(dtype));
  return as(grad_output * (is_tanh_approximation(approximate) ? tanh_gelu_slope(x) : gelu_slope(x)), dtype);
}

Tensor silu_backward(const Tensor& grad_output, const Tensor& self) {
  const ScalarType dtype = checked_dtype(grad_output, self);
  const Tensor x = as(self, computed_dtype(dtype));
  const Tensor gate = opyard::sigmoid(x);
  return as(grad_output * (gate + opyard::sigmoid_backward(x, gate)), dtype);
}

Tensor hardtanh_backward(const Tensor& grad_output, const Tensor& self, Scalar min_val, Scalar max_val) {
  const ScalarType dtype = checked_dtype(grad_output, self);
  // A condition decides how the result lies in memory, so this one follows `grad_output`.
  const Tensor never = opyard::zeros_like(grad_output, {.dtype = ScalarType::Bool});
  const Tensor is_cut = opyard::logical_or(opyard::logical_or(never, self <= min_val), self >= max_val);
  return opyard::where(is_cut, 0, as(grad_output, dtype));
}

Tensor hardsigmoid_backward(const Tensor& grad_output, const Tensor& self) {
  checked_dtype(grad_output, self);
  return opyard::hardtanh_backward(grad_output, self, -3, 3) / 6;
}

Tensor hardswish_backward(const Tensor& grad_output, const Tensor& self) {
  const ScalarType dtype = checked_dtype(grad_output, self);
  const Tensor x = as(self, computed_dtype(dtype));
  const Tensor slope = opyard::where(x <= -3, 0, opyard::where(x >= 3, 1, x / 3 + 0.5));
  return as(grad_output * slope, dtype);
}

Tensor softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                        ScalarType input_dtype) {
  check_softmax_backward(grad_output, output, dim, input_dtype);
  const Tensor gradient = widened(grad_output);
  const Tensor total = opyard::sum(gradient * output, {dim}, /*keepdim=*/true);
  return packed((gradient - total) * output, output.sizes(), input_dtype);
}

Tensor log_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                            ScalarType input_dtype) {
  check_softmax_backward(grad_output, output, dim, input_dtype);
  const Tensor gradient = widened(grad_output);
  const Tensor total = opyard::sum(gradient, {dim}, /*keepdim=*/true);
  return packed(gradient - opyard::exp(widened(output)) * total, output.sizes(), input_dtype);
}

}  // namespace opyard::kernels::composite
