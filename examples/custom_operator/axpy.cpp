// A custom operator in a plugin: a * x + y.

#include <opyard/library.h>

using opyard::Tensor;

namespace {

Tensor axpy_meta(const Tensor& x, const Tensor& y, double /*a*/) {
  if (x.sizes() != y.sizes() || x.dtype() != opyard::ScalarType::Float32 || y.dtype() != x.dtype()) {
    throw opyard::ArgumentError("demo::axpy: x and y must be float32 tensors of one shape");
  }
  return opyard::make_tensor(x.sizes(), x.dtype(), x.device());
}

Tensor contiguous(const Tensor& tensor) {
  if (tensor.is_contiguous()) return tensor;
  Tensor copy = opyard::make_tensor(tensor.sizes(), tensor.dtype());
  opyard::copy_into(copy, tensor);
  return copy;
}

Tensor axpy(const Tensor& x, const Tensor& y, double a) {
  Tensor result = axpy_meta(x, y, a);
  const Tensor xs = contiguous(x);
  const Tensor ys = contiguous(y);
  for (std::int64_t i = 0; i < result.numel(); ++i) {
    result.data<float>()[i] = (static_cast<float>(a) * xs.data<float>()[i]) + ys.data<float>()[i];
  }
  return result;
}

}  // namespace

OPYARD_LIBRARY(demo, m) { m.def("axpy(Tensor x, Tensor y, *, float a=1.0) -> Tensor"); }
OPYARD_LIBRARY_IMPL(demo, CPU, m) { m.impl("axpy", axpy); }
OPYARD_LIBRARY_IMPL(demo, Meta, m) { m.impl("axpy", axpy_meta); }
