// Replaces the kernel of linear layers with one that rounds their inputs, to show what bfloat16 would cost a
// model in accuracy.

#include <opyard/opyard.h>

using opyard::Scalar;
using opyard::ScalarType;
using opyard::Tensor;

namespace {

Tensor addmm(const Tensor& bias, const Tensor& input, const Tensor& weight, Scalar beta, Scalar alpha) {
  const Tensor rounded = input.to(ScalarType::BFloat16).to(input.dtype());
  return opyard::mm(rounded, weight) * alpha + bias * beta;
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, CPU, m) { m.impl("addmm", ::addmm); }
