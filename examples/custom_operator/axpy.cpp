// A custom operator in a plugin: a * x + y, in every floating dtype, on any strides and on threads.

#include <opyard/kernel.h>

using opyard::Tensor;

namespace {

Tensor axpy_meta(const Tensor& x, const Tensor& y, double /*a*/) {
  opyard::check_dtype("x", x.dtype(), opyard::dtypes::floating);
  opyard::check_same_dtype("x", x, "y", y);
  OPYARD_CHECK(x.sizes() == y.sizes(), "'x' and 'y' need one shape, not {} and {}", x.sizes(), y.sizes());
  return opyard::make_tensor(x.sizes(), x.dtype(), x.device());
}

Tensor axpy(const Tensor& x, const Tensor& y, double a) {
  Tensor result = axpy_meta(x, y, a);
  opyard::visit_dtype<opyard::dtypes::floating>(x.dtype(), [&]<class T>() {
    const auto factor = static_cast<opyard::Computed<T>>(a);
    opyard::map_elements<T, T, T>(result, {x, y}, [=](auto xi, auto yi) { return (factor * xi) + yi; });
  });
  return result;
}

}  // namespace

OPYARD_LIBRARY(demo, m) { m.def("axpy(Tensor x, Tensor y, *, float a=1.0) -> Tensor"); }
OPYARD_LIBRARY_IMPL(demo, CPU, m) { m.impl("axpy", axpy); }
OPYARD_LIBRARY_IMPL(demo, Meta, m) { m.impl("axpy", axpy_meta); }
