// The functors of one tensor: signs, rounding and roots. See functors.h.

OPYARD_FUNCTOR(Neg, traits::numbers | traits::complexes, V x) { return M::neg(x); }
OPYARD_FUNCTOR(Abs, traits::numbers | traits::complexes | traits::gives_real, V x) { return M::abs(x); }

OPYARD_FUNCTOR(Angle, traits::as_floats, V x) {
  // The reciprocal shows the sign of a zero.
  const auto is_negative = M::either(M::less(x, M::zero()), M::less(M::div(M::splat(1), x), M::zero()));
  return M::select(M::is_nan(x), x, M::select(is_negative, M::splat(std::numbers::pi), M::zero()));
}

OPYARD_FUNCTOR(Sign, traits::any_dtype, V x) {
  const V one = M::splat(1);
  return M::select(M::less(M::zero(), x), one, M::select(M::less(x, M::zero()), M::neg(one), M::zero()));
}

OPYARD_FUNCTOR(Ceil, traits::numbers, V x) { return M::ceil(x); }
OPYARD_FUNCTOR(Floor, traits::numbers, V x) { return M::floor(x); }
OPYARD_FUNCTOR(Round, traits::numbers, V x) { return M::round(x); }
OPYARD_FUNCTOR(Trunc, traits::numbers, V x) { return M::trunc(x); }

OPYARD_FUNCTOR(Sqrt, traits::as_floats | traits::complexes, V x) { return M::sqrt(x); }
OPYARD_FUNCTOR(Reciprocal, traits::as_floats | traits::complexes, V x) { return M::div(M::splat(1), x); }
OPYARD_FUNCTOR(Rsqrt, traits::as_floats | traits::complexes, V x) { return M::div(M::splat(1), M::sqrt(x)); }
