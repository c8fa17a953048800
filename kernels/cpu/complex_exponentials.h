#pragma once

// The complex functions that are products of a real function of each part. The vector loops of those real
// functions compute them, many times faster than the C library.

#include <cmath>

#include "kernels/cpu/elementwise.h"
#include "kernels/plans/complex_math.h"
#include "kernels/plans/transcendental.h"

namespace opyard::kernels::cpu {

/// One part of an argument is its growth, and the other its angle. `combine` is given the argument, the
/// functions `Even` and `Odd` of the growth, and the cosine and the sine of the angle.
template <class Functor>
struct Separable {};

template <class Z>
struct PartFunctions {
  complex_math::Real<Z> even;
  complex_math::Real<Z> odd;
  complex_math::Real<Z> cosine;
  complex_math::Real<Z> sine;
};

/// Those whose growth is the real part, times `Sign`.
template <int Sign>
struct OfExponential {
  using Even = functors::Exp;
  using Odd = void;

  template <class Z>
  static Z growth_and_angle(Z z) {
    return Sign > 0 ? z : -z;
  }
};

/// Those whose growth is the real part, or else the imaginary one.
template <bool Hyperbolic>
struct OfHyperbolas {
  using Even = functors::Cosh;
  using Odd = functors::Sinh;

  template <class Z>
  static Z growth_and_angle(Z z) {
    return Hyperbolic ? z : Z(z.imag(), z.real());
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): a base class cannot have any.
#define OPYARD_SEPARABLE(Name, Base, result)                            \
  template <>                                                           \
  struct Separable<functors::Name> : Base {                             \
    template <class Z>                                                  \
    static Z combine([[maybe_unused]] Z z, const PartFunctions<Z>& f) { \
      return result;                                                    \
    }                                                                   \
  };
OPYARD_SEPARABLE(Exp, OfExponential<1>, Z(f.even* f.cosine, f.even* f.sine))
OPYARD_SEPARABLE(Sigmoid, OfExponential<-1>,
                 complex_math::over(Z(1), Z(1 + f.even * f.cosine, f.even* f.sine)))
OPYARD_SEPARABLE(Silu, OfExponential<-1>, complex_math::over(z, Z(1 + f.even * f.cosine, f.even* f.sine)))
OPYARD_SEPARABLE(Cosh, OfHyperbolas<true>, Z(f.even* f.cosine, f.odd* f.sine))
OPYARD_SEPARABLE(Sinh, OfHyperbolas<true>, Z(f.odd* f.cosine, f.even* f.sine))
OPYARD_SEPARABLE(Cos, OfHyperbolas<false>, Z(f.even* f.cosine, -(f.odd* f.sine)))
OPYARD_SEPARABLE(Sin, OfHyperbolas<false>, Z(f.even* f.sine, f.odd* f.cosine))
#undef OPYARD_SEPARABLE
// NOLINTEND(bugprone-macro-parentheses)

template <class Functor, class T>
void apply_to_parts(T* to, const T* from, std::int64_t count) {
  const Row row{from, -1, 0};
  row_loop<Functor>(dtype_of<T>).run(to, &row, count, 1, 0);
}

/// Computes at most `Piece` adjacent results. `out` may be `in`.
template <class Functor, std::int64_t Piece, class T>
void apply_separable(std::complex<T>* out, const std::complex<T>* in, std::int64_t count) {
  using Z = std::complex<T>;
  using Rule = Separable<Functor>;
  Z arguments[Piece];
  T growth[Piece];
  T angle[Piece];
  for (std::int64_t i = 0; i < count; ++i) {
    const Z parts = Rule::growth_and_angle(arguments[i] = in[i]);
    growth[i] = parts.real();
    angle[i] = parts.imag();
  }
  T values[4][Piece];
  apply_to_parts<typename Rule::Even>(values[0], growth, count);
  constexpr bool has_odd = !std::is_void_v<typename Rule::Odd>;
  if constexpr (has_odd) apply_to_parts<typename Rule::Odd>(values[1], growth, count);
  apply_to_parts<functors::Cos>(values[2], angle, count);
  apply_to_parts<functors::Sin>(values[3], angle, count);
  for (std::int64_t i = 0; i < count; ++i)
    out[i] =
        Rule::combine(arguments[i], {values[0][i], values[has_odd ? 1 : 0][i], values[2][i], values[3][i]});
  // The C library knows the limits, and how to avoid an early overflow.
  for (std::int64_t i = 0; i < count; ++i) {
    if (!(std::fabs(growth[i]) < 80 && std::isfinite(angle[i]))) [[unlikely]]
      out[i] = complex_math::Body<Functor>::apply(arguments[i]);
  }
}

}  // namespace opyard::kernels::cpu
