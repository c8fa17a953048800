// The gradients of the activations. They call only operators that have derivatives, so that they can be
// differentiated in turn.

#include "kernels/plans/activations.h"

#include <numbers>

#include <aten/kernels/activations.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/erf.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/ge.h>
#include <opyard/aten/ops/hardtanh_backward.h>
#include <opyard/aten/ops/le.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/sigmoid.h>
#include <opyard/aten/ops/sigmoid_backward.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros_like.h>

#include "kernels/composite/precision.h"

namespace opyard::kernels::composite {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

/// `x * factor + term`
Tensor affine(const Tensor& x, double factor, double term) {
  return opyard::add(opyard::mul(x, factor), term);
}

Tensor gelu_slope(const Tensor& x) {
  const Tensor distribution = affine(opyard::erf(opyard::mul(x, sqrt2 / 2)), 0.5, 0.5);
  const Tensor bell = opyard::exp(opyard::mul(opyard::mul(x, x), -0.5));
  return opyard::add(distribution, opyard::mul(x, bell), inv_sqrtpi / sqrt2);
}

/// That of `x * sigmoid(a * x + b * x^3)`.
Tensor tanh_gelu_slope(const Tensor& x) {
  constexpr double a = 2 * sqrt2 * inv_sqrtpi;
  constexpr double b = 0.044715 * a;
  const Tensor square = opyard::mul(x, x);
  const Tensor gate = opyard::sigmoid(opyard::mul(x, affine(square, b, a)));
  return opyard::add(gate, opyard::mul(opyard::sigmoid_backward(x, gate), affine(square, 3 * b, a)));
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
  const Tensor slope = is_tanh_approximation(approximate) ? tanh_gelu_slope(x) : gelu_slope(x);
  return as(opyard::mul(grad_output, slope), dtype);
}

Tensor silu_backward(const Tensor& grad_output, const Tensor& self) {
  const ScalarType dtype = checked_dtype(grad_output, self);
  const Tensor x = as(self, computed_dtype(dtype));
  const Tensor gate = opyard::sigmoid(x);
  return as(opyard::mul(grad_output, opyard::add(gate, opyard::sigmoid_backward(x, gate))), dtype);
}

Tensor hardtanh_backward(const Tensor& grad_output, const Tensor& self, Scalar min_val, Scalar max_val) {
  const ScalarType dtype = checked_dtype(grad_output, self);
  // A condition decides the strides of the result, so this one follows `grad_output`.
  const Tensor never = opyard::zeros_like(grad_output, {.dtype = ScalarType::Bool});
  const Tensor is_low = opyard::logical_or(never, opyard::le(self, min_val));
  return opyard::where(opyard::logical_or(is_low, opyard::ge(self, max_val)), 0, as(grad_output, dtype));
}

Tensor hardsigmoid_backward(const Tensor& grad_output, const Tensor& self) {
  checked_dtype(grad_output, self);
  return opyard::div(opyard::hardtanh_backward(grad_output, self, -3, 3), 6);
}

Tensor hardswish_backward(const Tensor& grad_output, const Tensor& self) {
  const ScalarType dtype = checked_dtype(grad_output, self);
  const Tensor x = as(self, computed_dtype(dtype));
  const Tensor rising = opyard::where(opyard::ge(x, 3), 1, opyard::add(opyard::div(x, 3), 0.5));
  return as(opyard::mul(grad_output, opyard::where(opyard::le(x, -3), 0, rising)), dtype);
}

}  // namespace opyard::kernels::composite
