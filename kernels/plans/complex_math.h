#pragma once

// What the element-wise operators compute for complex numbers, once for the host and for a CUDA device.

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/plans/functors.h"

#ifdef __CUDACC__
#include <cuda/std/complex>
#else
#include <complex>
#endif

namespace opyard::kernels {
namespace complex_math {

#ifdef __CUDACC__
using ::cuda::std::complex;
#else
using std::complex;
#endif

template <class Z>
using Real = typename Z::value_type;

/// As in PyTorch, it does not go back over a product that is NaN to look for an infinity.
template <class Z>
OPYARD_HOST_DEVICE Z times(Z a, Z b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Smith's division, which squares nothing. It has no branch, which would be hard to predict.
template <class Z>
[[gnu::always_inline]] OPYARD_HOST_DEVICE inline Z over(Z a, Z b) {
  // Both are turned by -i if that gives the divisor the larger real part.
  const bool turns = std::fabs(b.real()) < std::fabs(b.imag());
  const Real<Z> x = turns ? a.imag() : a.real();
  const Real<Z> y = turns ? -a.real() : a.imag();
  const Real<Z> larger = turns ? b.imag() : b.real();
  const Real<Z> smaller = turns ? -b.real() : b.imag();
  const Real<Z> ratio = smaller / (larger == 0 ? 1 : larger);
  const Real<Z> divisor = larger == 0 ? 0 : larger + smaller * ratio;
  return {(x + y * ratio) / divisor, (y - x * ratio) / divisor};
}

OPYARD_HOST_DEVICE inline double magnitude(complex<double> z) {
  return ScalarMath<double>::hypot(z.real(), z.imag());
}

/// No square of a float overflows a double.
OPYARD_HOST_DEVICE inline float magnitude(complex<float> z) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const double x = z.real();
  const double y = z.imag();
  const auto root = static_cast<float>(std::sqrt(x * x + y * y));
  const float beside_nan = std::fabs(z.real()) == infinity ? infinity : root;
  return std::fabs(z.imag()) == infinity ? infinity : beside_nan;
}

template <class Z>
OPYARD_HOST_DEVICE bool is_nonzero(Z z) {
  return z.real() != 0 || z.imag() != 0;
}

template <class Z>
OPYARD_HOST_DEVICE Z logistic(Z factor, Z z) {
  return over(factor, Z(1) + exp(-z));
}

/// The body of a functor for `Z`, a `complex<float>` or a `complex<double>`.
template <class Functor>
struct Body;

}  // namespace complex_math

#define OPYARD_COMPLEX_FUNCTOR(Name, ...)                           \
  namespace functors {                                              \
  struct Name;                                                      \
  }                                                                 \
  template <>                                                       \
  struct complex_math::Body<functors::Name> {                       \
    template <class Z>                                              \
    using Function = void (*)(__VA_ARGS__);                         \
    static constexpr std::size_t arity = arity_of(Function<int>()); \
    template <class Z>                                              \
    OPYARD_HOST_DEVICE static inline auto apply(__VA_ARGS__);       \
  };                                                                \
  template <class Z>                                                \
  OPYARD_HOST_DEVICE inline auto complex_math::Body<functors::Name>::apply(__VA_ARGS__)
#include "kernels/plans/complex_functors.inc"
#undef OPYARD_COMPLEX_FUNCTOR

}  // namespace opyard::kernels
