// The functors that combine several steps in one pass, or take a floating-point number apart. See functors.h.

// From the nearer end, so that the weights 0 and 1 give the ends exactly.
OPYARD_FUNCTOR(Lerp, traits::floats | traits::complexes | traits::exact_scalars, V start, V end, V weight) {
  const V span = M::sub(end, start);
  return M::select(M::less(M::abs(weight), M::splat(0.5)), M::add(start, M::mul(weight, span)),
                   M::sub(end, M::mul(span, M::sub(M::splat(1), weight))));
}

OPYARD_FUNCTOR(Addcmul, traits::numbers | traits::complexes | traits::exact_scalars, V x, V a, V b, V value) {
  return M::add(x, M::mul(M::mul(value, a), b));
}
OPYARD_FUNCTOR(Addcdiv, traits::floats | traits::complexes | traits::exact_scalars, V x, V a, V b, V value) {
  return M::add(x, M::div(M::mul(value, a), b));
}

OPYARD_FUNCTOR(Fmax, traits::floats, V a, V b) {
  return M::select(M::either(M::less(a, b), M::is_nan(a)), b, a);
}
OPYARD_FUNCTOR(Fmin, traits::floats, V a, V b) {
  return M::select(M::either(M::less(b, a), M::is_nan(a)), b, a);
}

OPYARD_FUNCTOR(NanToNum, traits::floats, V x, V nan, V highest, V lowest) {
  const V end = M::select(M::less(x, M::zero()), lowest, highest);
  return M::select(M::is_nan(x), nan, M::select(M::is_inf(x), end, x));
}

OPYARD_FUNCTOR(Frac, traits::floats, V x) { return M::sub(x, M::trunc(x)); }
OPYARD_FUNCTOR(Copysign, traits::as_floats, V x, V sign) { return M::copysign(x, sign); }
OPYARD_FUNCTOR(Hypot, traits::floats, V a, V b) { return M::hypot(a, b); }
OPYARD_FUNCTOR(NextAfter, traits::floats, V x, V target) { return M::nextafter(x, target); }
OPYARD_FUNCTOR(Signbit, traits::floats | traits::gives_bool, V x) {
  return M::less(M::copysign(M::splat(1), x), M::zero());
}

// One of the two powers of ten is 1, since a negative power is inexact. An `x` that overflows has no such
// decimals.
OPYARD_FUNCTOR(RoundDecimals, traits::floats | traits::exact_scalars, V x, V finer, V coarser) {
  const V whole = M::round(M::div(M::mul(x, finer), coarser));
  const V rounded = M::select(M::nonzero(whole), M::mul(M::div(whole, finer), coarser), whole);
  return M::select(M::either(M::is_nan(whole), M::is_inf(whole)), x, rounded);
}

OPYARD_LIBRARY_FUNCTOR(Exp2, exp2, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Lgamma, lgamma, u10)

// Equal infinities have no difference.
OPYARD_FUNCTOR(LogAddExp, traits::floats | traits::exact_scalars, V a, V b, V log_base) {
  const V gap = M::select(M::equal(a, b), M::zero(), M::abs(M::sub(a, b)));
  const V excess = M::div(M::log1p(M::exp(M::neg(M::mul(gap, log_base)))), log_base);
  return M::add(M::select(M::less(a, b), b, a), excess);
}

template <class M, class V>
OPYARD_HOST_DEVICE static inline V times_logarithm(V x, V y, V logarithm) {
  return M::select(M::either(M::nonzero(x), M::is_nan(y)), M::mul(x, logarithm), M::zero());
}

OPYARD_FUNCTOR(Xlogy, traits::as_floats, V x, V y) { return times_logarithm<M>(x, y, M::log(y)); }
OPYARD_FUNCTOR(Xlog1py, traits::as_floats, V x, V y) { return times_logarithm<M>(x, y, M::log1p(y)); }
OPYARD_FUNCTOR(Entr, traits::as_floats, V x) {
  return M::select(M::less(x, M::zero()), M::splat(-infinite), times_logarithm<M>(M::neg(x), x, M::log(x)));
}

OPYARD_FUNCTOR(Logit, traits::as_floats | traits::exact_scalars, V x, V low, V high) {
  const V bounded = M::select(M::less(x, low), low, M::select(M::less(high, x), high, x));
  return M::log(M::div(bounded, M::sub(M::splat(1), bounded)));
}
OPYARD_FUNCTOR(LogitBackward, traits::floats | traits::exact_scalars, V gradient, V x, V low, V high,
               V outside) {
  return M::select(M::either(M::less(x, low), M::less(high, x)), outside,
                   M::div(gradient, M::mul(x, M::sub(M::splat(1), x))));
}

template <class M, class V, class... Lower>
OPYARD_HOST_DEVICE static inline V polynomial_at(V x, double highest, Lower... lower) {
  V total = M::splat(highest);
  ((total = M::add(M::mul(total, x), M::splat(lower))), ...);
  return total;
}

/// `exp(x * x) * erfc(x)`, from 0 to infinity. The polynomials, highest power first, are Chebyshev fits of
/// its product with `x + 1/2`, as a function of `(x - 4) / (x + 4)`.
template <class M, class V>
OPYARD_HOST_DEVICE static inline V scaled_erfc(V x) {
  const V t = M::sub(M::splat(1), M::div(M::splat(8), M::add(x, M::splat(4))));
  const V divisor = M::add(x, M::splat(0.5));
  if constexpr (sizeof(typename M::Lane) == sizeof(float)) {
    return M::div(polynomial_at<M>(t, -0.0001231402022, -0.0001829541564, 0.002538145395, -0.00830867313,
                                   0.01857324952, -0.03305893189, 0.04686876394, -0.05054412747,
                                   0.03404833075, 0.007691921446, -0.06981055571, 0.6164975302),
                  divisor);
  } else {
    return M::div(
        polynomial_at<M>(t, 8.201591848376354e-10, -3.492010550079271e-09, -8.36906398718608e-09,
                         4.6453864365161075e-08, 3.6012587924180023e-08, -4.0095873421635956e-07,
                         1.4842045862656535e-07, 2.8447045449825362e-06, -5.612061140748772e-06,
                         -1.2193845632153023e-05, 7.531128568521572e-05, -9.963050092721395e-05,
                         -0.0003788867628691229, 0.002515985508617127, -0.008098867010225799,
                         0.018583757691802386, -0.03316518290770826, 0.04686641750552845,
                         -0.05051953301809032, 0.034048527127103365, 0.007689826051309201,
                         -0.0698105584202785, 0.6164975593127763),
        divisor);
  }
}

OPYARD_FUNCTOR(Erfcx, traits::as_floats, V x) {
  const V tail = scaled_erfc<M>(M::abs(x));
  return M::select(M::less(x, M::zero()), M::sub(M::mul(M::splat(2), M::exp(M::mul(x, x))), tail), tail);
}

/// The normal distribution's mass beyond `abs(x)`, times `exp(x * x / 2)`.
template <class M, class V>
OPYARD_HOST_DEVICE static inline V scaled_normal_tail(V x) {
  return M::mul(scaled_erfc<M>(M::mul(M::abs(x), M::splat(std::numbers::sqrt2 / 2))), M::splat(0.5));
}

OPYARD_FUNCTOR(Ndtr, traits::as_floats, V x) {
  const V tail = M::mul(scaled_normal_tail<M>(x), M::exp(M::mul(x, M::mul(x, M::splat(-0.5)))));
  return M::select(M::less(x, M::zero()), tail, M::sub(M::splat(1), tail));
}

OPYARD_FUNCTOR(LogNdtr, traits::as_floats, V x) {
  const V scaled = scaled_normal_tail<M>(x);
  const V exponent = M::mul(x, M::mul(x, M::splat(-0.5)));
  return M::select(M::less(x, M::zero()), M::add(M::log(scaled), exponent),
                   M::log1p(M::neg(M::mul(scaled, M::exp(exponent)))));
}
