// The Snake activation, x + sin²(ax) / a.

#include <cmath>

#include <opyard/kernel.h>

using namespace opyard;  // NOLINT(google-build-using-namespace)

static Tensor snake(const Tensor& x, double frequency) {
  constexpr DtypeSet supported = ScalarType::Float32 | ScalarType::Float64;
  check_dtype("x", x.dtype(), supported);
  OPYARD_CHECK(frequency > 0, "'frequency' must be positive, but it is {}", frequency);

  Tensor out = make_tensor(x.sizes(), x.dtype());
  visit_dtype<supported>(x.dtype(), [&]<class T>() {
    map_elements<T, T>(out, {x}, [a = static_cast<T>(frequency)](T value) {
      const T sine = std::sin(a * value);
      return value + sine * sine / a;
    });
  });
  return out;
}

OPYARD_LIBRARY(snake, m) { m.def("snake(Tensor x, float frequency=1.0) -> Tensor"); }
OPYARD_LIBRARY_IMPL(snake, CPU, m) { m.impl("snake", snake); }
