// A custom operator with a gradient: (x + sqrt(x * x + 4)) / 2, a smooth relu.

#include <cmath>

#include <opyard/kernel.h>
#include <opyard/layers/derivative.h>
#include <opyard/opyard.h>

using opyard::Tensor;

namespace {

Tensor squareplus_meta(const Tensor& x) {
  opyard::check_dtype("x", x.dtype(), opyard::ScalarType::Float32);
  return opyard::make_tensor(x.sizes(), x.dtype(), x.device());
}

Tensor squareplus(const Tensor& x) {
  Tensor y = squareplus_meta(x);
  const Tensor dense = x.contiguous();
  const auto* from = dense.data<float>();
  auto* to = y.data<float>();
  for (std::int64_t i = 0, count = y.numel(); i < count; ++i)
    to[i] = (from[i] + std::sqrt((from[i] * from[i]) + 4)) / 2;
  return y;
}

Tensor gradient(const opyard::RecordedCall& call) {
  const Tensor square = call.result() * call.result();
  return call.grad() * square / (square + 1);
}

}  // namespace

OPYARD_LIBRARY(net, m) { m.def("squareplus(Tensor x) -> Tensor", {.tags = {"pointwise"}}); }
OPYARD_LIBRARY_IMPL(net, CPU, m) { m.impl("squareplus", squareplus); }
OPYARD_LIBRARY_IMPL(net, Meta, m) { m.impl("squareplus", squareplus_meta); }
OPYARD_LIBRARY_IMPL(net, Autograd, m) {
  m.impl("squareplus", opyard::derivative({{.of = "x", .reads = "result", .compute = gradient}}));
}
