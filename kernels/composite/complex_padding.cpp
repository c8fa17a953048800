// The gradients of paddings, for the real and the imaginary parts apart.

#include <aten/kernels/resampling.h>
#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/reflection_pad1d_backward.h>
#include <opyard/aten/ops/reflection_pad2d_backward.h>
#include <opyard/aten/ops/reflection_pad3d_backward.h>
#include <opyard/aten/ops/replication_pad1d_backward.h>
#include <opyard/aten/ops/replication_pad2d_backward.h>
#include <opyard/aten/ops/replication_pad3d_backward.h>
#include <opyard/kernel/check.h>

namespace opyard::kernels::composite {
namespace {

Tensor padding_gradient_by_parts(Tensor (*of_reals)(const Tensor&, const Tensor&, IntList),
                                 const Tensor& grad_output, const Tensor& self, IntList padding) {
  check_same_dtype("grad_output", grad_output, "self", self);
  const Tensor model = opyard::real(self);
  return opyard::complex(of_reals(opyard::real(grad_output), model, padding),
                         of_reals(opyard::imag(grad_output), model, padding));
}

}  // namespace

Tensor complex_reflection_pad1d_backward(const Tensor& grad_output, const Tensor& self, IntList padding) {
  return padding_gradient_by_parts(opyard::reflection_pad1d_backward, grad_output, self, padding);
}

Tensor complex_reflection_pad2d_backward(const Tensor& grad_output, const Tensor& self, IntList padding) {
  return padding_gradient_by_parts(opyard::reflection_pad2d_backward, grad_output, self, padding);
}

Tensor complex_reflection_pad3d_backward(const Tensor& grad_output, const Tensor& self, IntList padding) {
  return padding_gradient_by_parts(opyard::reflection_pad3d_backward, grad_output, self, padding);
}

Tensor complex_replication_pad1d_backward(const Tensor& grad_output, const Tensor& self, IntList padding) {
  return padding_gradient_by_parts(opyard::replication_pad1d_backward, grad_output, self, padding);
}

Tensor complex_replication_pad2d_backward(const Tensor& grad_output, const Tensor& self, IntList padding) {
  return padding_gradient_by_parts(opyard::replication_pad2d_backward, grad_output, self, padding);
}

Tensor complex_replication_pad3d_backward(const Tensor& grad_output, const Tensor& self, IntList padding) {
  return padding_gradient_by_parts(opyard::replication_pad3d_backward, grad_output, self, padding);
}

}  // namespace opyard::kernels::composite
