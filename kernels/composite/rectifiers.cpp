// The activations that are made of others.

#include <limits>

#include <aten/kernels/rectifiers.h>
#include <opyard/aten/ops/_prelu_kernel.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/empty_like.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/gt.h>
#include <opyard/aten/ops/le.h>
#include <opyard/aten/ops/leaky_relu.h>
#include <opyard/aten/ops/leaky_relu_backward.h>
#include <opyard/aten/ops/log_sigmoid.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/sigmoid.h>
#include <opyard/aten/ops/sigmoid_backward.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/softplus_backward.h>
#include <opyard/aten/ops/uniform.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/overlap.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/elementwise.h"
#include "kernels/plans/gradients.h"

namespace opyard::kernels::composite {
namespace {

/// `factor * sigmoid(x)`, in one pass.
Tensor gated(const Tensor& factor, const Tensor& x) {
  return opyard::softplus_backward(factor, x, 1, std::numeric_limits<double>::infinity());
}

std::pair<Tensor, Tensor> glu_halves(const Tensor& self, std::int64_t dim) {
  check_dtype("self", self.dtype(), dtypes::floating);
  OPYARD_CHECK(self.dim() > 0, "'self' must have at least one dimension");
  const std::int64_t size = self.sizes()[checked_dim("dim", dim, self.dim())];
  OPYARD_CHECK(size % 2 == 0, "dimension {} of 'self' must have an even size, but the shape is {}", dim,
               self.sizes());
  return {opyard::slice(self, dim, 0, size / 2), opyard::slice(self, dim, size / 2)};
}

double mean_slope(Scalar lower, Scalar upper) {
  for (const Operand& bound : {Operand("lower", lower), Operand("upper", upper)})
    check_dtype(bound.name, bound.dtype(), dtypes::standard);
  OPYARD_CHECK(lower.to_double() <= upper.to_double(), "'lower' is {}, which exceeds the {} of 'upper'",
               lower, upper);
  return (lower.to_double() + upper.to_double()) / 2;
}

/// What `rrelu` multiplies by in training.
Tensor drawn_slopes(const Tensor& self, const Tensor& noise, Scalar lower, Scalar upper,
                    const std::optional<Generator>& generator) {
  check_dtype("self", self.dtype(), dtypes::floating);
  check_same_dtype("self", self, "noise", noise);
  OPYARD_CHECK(noise.sizes() == self.sizes(), "'noise' must have the shape {} of 'self', but has {}",
               self.sizes(), noise.sizes());
  const Tensor slopes = opyard::empty_like(self);
  opyard::uniform_(slopes, lower.to_double(), upper.to_double(), generator);
  return opyard::where(opyard::le(self, 0), slopes, 1);
}

}  // namespace

std::tuple<Tensor, Tensor> log_sigmoid_forward(const Tensor& self) {
  const Tensor x = opyard::contiguous(self);
  Tensor output = opyard::log_sigmoid(x);
  const Tensor buffer = opyard::abs(x);
  return {std::move(output), opyard::exp_(opyard::neg_(buffer))};
}

Tensor glu(const Tensor& self, std::int64_t dim) {
  const auto [values, gates] = glu_halves(self, dim);
  return gated(values, gates);
}

Tensor glu_backward(const Tensor& grad_output, const Tensor& self, std::int64_t dim) {
  const auto [values, gates] = glu_halves(self, dim);
  check_dtype("grad_output", grad_output.dtype(), dtypes::standard);
  check_gradient("grad_output", grad_output, values.sizes());
  const Tensor gradient = widened(grad_output);
  const Tensor openness = opyard::sigmoid(widened(gates));
  const Tensor of_gates = opyard::mul_(opyard::sigmoid_backward(gradient, openness), values);
  return packed(opyard::cat({opyard::mul(gradient, openness), of_gates}, dim), self.sizes(), self.dtype());
}

Tensor prelu(const Tensor& self, const Tensor& weight) {
  check_same_dtype("self", self, "weight", weight);
  const std::int64_t channels = self.dim() > 1 ? self.size(1) : 1;
  OPYARD_CHECK(weight.dim() <= 1 && (weight.numel() == 1 || weight.numel() == channels),
               "'weight' must hold one slope, or one for each of the {} channels, but has shape {}", channels,
               weight.sizes());
  Dims sizes(self.sizes().size(), 1);
  if (self.dim() > 1) sizes[1] = weight.numel();
  return opyard::_prelu_kernel(self, opyard::reshape(weight, sizes));
}

std::tuple<Tensor, Tensor> prelu_backward(const Tensor& grad_output, const Tensor& self,
                                          const Tensor& weight) {
  const Operand operands[] = {{"grad_output", grad_output}, {"self", self}, {"weight", weight}};
  const ScalarType dtype = promoted_dtype(traits::floats, operands);
  const Dims sizes = broadcast_sizes(operands);
  check_gradient_shape("grad_output", grad_output, sizes);
  const Tensor gradient = as(grad_output, dtype);
  const Tensor is_positive = opyard::gt(self, 0);
  return {opyard::where(is_positive, gradient, opyard::mul(weight, gradient)),
          opyard::where(is_positive, 0, opyard::mul(self, gradient))};
}

Tensor rrelu_with_noise(const Tensor& self, const Tensor& noise, Scalar lower, Scalar upper, bool training,
                        const std::optional<Generator>& generator) {
  const double slope = mean_slope(lower, upper);
  if (!training) return opyard::contiguous(opyard::leaky_relu(self, slope));
  const Tensor slopes = drawn_slopes(self, noise, lower, upper, generator);
  Tensor result = opyard::contiguous(opyard::mul(self, slopes));
  opyard::copy_(noise, slopes);
  return result;
}

const Tensor& rrelu_with_noise_in_place(const Tensor& self, const Tensor& noise, Scalar lower, Scalar upper,
                                        bool training, const std::optional<Generator>& generator) {
  const double slope = mean_slope(lower, upper);
  if (!training) return opyard::leaky_relu_(self, slope);
  const Tensor slopes = drawn_slopes(self, noise, lower, upper, generator);
  check_writable("noise", noise);
  opyard::mul_(self, slopes);
  opyard::copy_(noise, slopes);
  return self;
}

Tensor rrelu_with_noise_backward(const Tensor& grad_output, const Tensor& self, const Tensor& noise,
                                 Scalar lower, Scalar upper, bool training, bool self_is_result) {
  const double slope = mean_slope(lower, upper);
  return training ? opyard::mul(noise, grad_output)
                  : opyard::leaky_relu_backward(grad_output, self, slope, self_is_result);
}

}  // namespace opyard::kernels::composite
