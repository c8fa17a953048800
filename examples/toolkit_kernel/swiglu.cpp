// A kernel on the toolkit, for three dtypes and any strides, with broadcasting and threads.

#include <cmath>

#include <opyard/kernel.h>

using namespace opyard;  // NOLINT(google-build-using-namespace)

static Tensor swiglu(const Tensor& gate, const Tensor& up, double beta) {
  constexpr DtypeSet supported = ScalarType::Float32 | ScalarType::Float16 | ScalarType::BFloat16;
  check_dtype("gate", gate.dtype(), supported);
  check_same_dtype("gate", gate, "up", up);
  OPYARD_CHECK(beta > 0, "'beta' must be positive, but it is {}", beta);

  Tensor out = make_tensor(broadcast_shape("gate", gate, "up", up), gate.dtype());
  visit_dtype<supported>(gate.dtype(), [&]<class T>() {
    map_elements<T, T, T>(out, {gate, up}, [slope = static_cast<float>(beta)](float g, float u) {
      return g / (1 + std::exp(-slope * g)) * u;
    });
  });
  return out;
}

OPYARD_LIBRARY(demo, m) { m.def("swiglu(Tensor gate, Tensor up, float beta=1.0) -> Tensor"); }
OPYARD_LIBRARY_IMPL(demo, CPU, m) { m.impl("swiglu", swiglu); }
