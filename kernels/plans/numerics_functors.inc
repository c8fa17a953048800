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

// The three fractions of Wichura's algorithm AS 241 (Applied Statistics 37, 1988), to 7 or 16 digits.

template <class M, class V>
OPYARD_HOST_DEVICE static inline void central_fraction(V x, V& top, V& bottom) {
  if constexpr (sizeof(typename M::Lane) == sizeof(float)) {
    top = polynomial_at<M>(x, 59.109374720, 159.29113202, 50.434271938, 3.3871327179);
    bottom = polynomial_at<M>(x, 67.187563600, 78.757757664, 17.895169469, 1.0);
  } else {
    top = polynomial_at<M>(x, 2.5090809287301226727e+3, 3.3430575583588128105e+4, 6.7265770927008700853e+4,
                4.5921953931549871457e+4, 1.3731693765509461125e+4, 1.9715909503065514427e+3,
                1.3314166789178437745e+2, 3.3871328727963666080);
    bottom = polynomial_at<M>(x, 5.2264952788528545610e+3, 2.8729085735721942674e+4, 3.9307895800092710610e+4,
                2.1213794301586595867e+4, 5.3941960214247511077e+3, 6.8718700749205790830e+2,
                4.2313330701600911252e+1, 1.0);
  }
}

template <class M, class V>
OPYARD_HOST_DEVICE static inline void near_fraction(V x, V& top, V& bottom) {
  if constexpr (sizeof(typename M::Lane) == sizeof(float)) {
    top = polynomial_at<M>(x, 0.17023821103, 1.3067284816, 2.7568153900, 1.4234372777);
    bottom = polynomial_at<M>(x, 0.12021132975, 0.73700164250, 1.0);
  } else {
    top = polynomial_at<M>(x, 7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1,
                1.27045825245236838258, 3.64784832476320460504, 5.76949722146069140550,
                4.63033784615654529590, 1.42343711074968357734);
    bottom = polynomial_at<M>(x, 1.05075007164441684324e-9, 5.47593808499534494600e-4,
                1.51986665636164571966e-2, 1.48103976427480074590e-1, 6.89767334985100004550e-1,
                1.67638483018380384940, 2.05319162663775882187, 1.0);
  }
}

template <class M, class V>
OPYARD_HOST_DEVICE static inline void far_fraction(V x, V& top, V& bottom) {
  if constexpr (sizeof(typename M::Lane) == sizeof(float)) {
    top = polynomial_at<M>(x, 0.017337203997, 0.42868294337, 3.0812263860, 6.6579051150);
    bottom = polynomial_at<M>(x, 0.012258202635, 0.24197894225, 1.0);
  } else {
    top = polynomial_at<M>(x, 2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.24266094738807843860e-3,
                2.65321895265761230930e-2, 2.96560571828504891230e-1, 1.78482653991729133580,
                5.46378491116411436990, 6.65790464350110377720);
    bottom = polynomial_at<M>(x, 2.04426310338993978564e-15, 1.42151175831644588870e-7,
                1.84631831751005468180e-5, 7.86869131145613259100e-4, 1.48753612908506148525e-2,
                1.36929880922735805310e-1, 5.99832206555887937690e-1, 1.0);
  }
}

/// The quantile of the standard normal distribution at `1/2 + offset`. `tail` is `1/2 - abs(offset)`, which
/// the caller knows to more digits. `MayBeFar` says that it may be below 1e-11.
template <class M, bool MayBeFar, class V>
OPYARD_HOST_DEVICE static inline V normal_quantile(V offset, V tail) {
  const V depth = M::sqrt(M::neg(M::log(tail)));
  V top = M::zero();
  V bottom = top;
  V other_top = top;
  V other_bottom = top;
  near_fraction<M>(M::sub(depth, M::splat(1.6)), top, bottom);
  if constexpr (MayBeFar) {
    far_fraction<M>(M::sub(depth, M::splat(5)), other_top, other_bottom);
    top = M::select(M::less(M::splat(5), depth), other_top, top);
    bottom = M::select(M::less(M::splat(5), depth), other_bottom, bottom);
  }
  const V room = M::sub(M::splat(0.180625), M::mul(offset, offset));
  central_fraction<M>(room, other_top, other_bottom);
  const auto is_outer = M::less(room, M::zero());
  const V magnitude = M::div(M::select(is_outer, top, M::mul(M::abs(offset), other_top)),
                             M::select(is_outer, bottom, other_bottom));
  return M::copysign(M::select(M::nonzero(tail), magnitude, M::splat(infinite)), offset);
}

OPYARD_FUNCTOR(Ndtri, traits::as_floats, V p) {
  const V half = M::splat(0.5);
  return normal_quantile<M, true>(M::sub(p, half), M::select(M::less(p, half), p, M::sub(M::splat(1), p)));
}

OPYARD_FUNCTOR(Erfinv, traits::as_floats, V x) {
  const V offset = M::mul(x, M::splat(0.5));
  const V tail = M::sub(M::splat(0.5), M::abs(offset));
  return M::mul(normal_quantile<M, sizeof(typename M::Lane) == sizeof(double)>(offset, tail),
                M::splat(std::numbers::sqrt2 / 2));
}

template <class M, int Order, bool IsAsymptotic, class V, int... K>
OPYARD_HOST_DEVICE static inline V bessel_series(V x, std::integer_sequence<int, K...> /*terms*/) {
  constexpr int highest = sizeof...(K) - 1;
  return polynomial_at<M>(x, bessel_coefficient<Order, IsAsymptotic, highest - K>...);
}

/// The modified Bessel function of the first kind at `abs(x)`, and if `is_scaled` times `exp(-abs(x))`.
template <class M, int Order, class V>
OPYARD_HOST_DEVICE static inline V bessel_i(V x, V is_scaled) {
  constexpr bool is_single = sizeof(typename M::Lane) == sizeof(float);
  const V size = M::abs(x);
  const V half = M::mul(size, M::splat(0.5));
  const V inverse = M::div(M::splat(1), size);
  V near = bessel_series<M, Order, false>(M::mul(half, half),
                                          std::make_integer_sequence<int, is_single ? 17 : 35>());
  if constexpr (Order == 1) near = M::mul(near, half);
  const V far =
      M::mul(bessel_series<M, Order, true>(inverse, std::make_integer_sequence<int, is_single ? 11 : 27>()),
             M::mul(M::sqrt(inverse), M::splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2)));
  // The asymptotic series is scaled, and the other is not. The factor comes in two, since it overflows early.
  const auto is_near = M::less(size, M::splat(is_single ? 10 : 20));
  const V root = M::exp(M::select(M::nonzero(is_scaled), M::select(is_near, M::neg(half), M::zero()),
                                  M::select(is_near, M::zero(), half)));
  return M::mul(M::mul(root, M::select(is_near, near, far)), root);
}

OPYARD_FUNCTOR(BesselI0, traits::as_floats, V x, V is_scaled) { return bessel_i<M, 0>(x, is_scaled); }
OPYARD_FUNCTOR(BesselI1, traits::as_floats, V x, V is_scaled) {
  return M::copysign(bessel_i<M, 1>(x, is_scaled), x);
}
