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

/// Smith's division, which squares nothing. Over 0, each part is as a real number over 0.
template <class Z>
OPYARD_HOST_DEVICE Z over(Z a, Z b) {
  if (std::fabs(b.real()) < std::fabs(b.imag())) {
    a = {a.imag(), -a.real()};
    b = {b.imag(), -b.real()};
  }
  if (b.real() == 0 && b.imag() == 0) return a / std::fabs(b.real());
  const Real<Z> ratio = b.imag() / b.real();
  const Real<Z> divisor = b.real() + b.imag() * ratio;
  return {(a.real() + a.imag() * ratio) / divisor, (a.imag() - a.real() * ratio) / divisor};
}

OPYARD_HOST_DEVICE inline double magnitude(complex<double> z) { return std::hypot(z.real(), z.imag()); }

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
