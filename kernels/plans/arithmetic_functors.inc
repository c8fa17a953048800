// The functors that compute a number from two or three, and those of powers. See functors.h.

OPYARD_FUNCTOR(Add, traits::any_dtype | traits::complexes, V a, V b) { return M::add(a, b); }
OPYARD_FUNCTOR(Sub, traits::numbers | traits::complexes, V a, V b) { return M::sub(a, b); }
OPYARD_FUNCTOR(AddScaled, traits::any_dtype | traits::complexes, V a, V b, V alpha) { return M::add(a, M::mul(b, alpha)); }
OPYARD_FUNCTOR(Mul, traits::any_dtype | traits::exact_scalars | traits::complexes, V a, V b) { return M::mul(a, b); }
OPYARD_FUNCTOR(Div, traits::as_floats | traits::exact_scalars | traits::complexes, V a, V b) { return M::div(a, b); }
OPYARD_FUNCTOR(Pow, traits::numbers | traits::no_wrap | traits::complexes, V a, V b) { return M::pow(a, b); }
OPYARD_FUNCTOR(Cube, traits::numbers | traits::complexes, V x) { return M::mul(M::mul(x, x), x); }
OPYARD_FUNCTOR(InverseSquare, traits::floats | traits::complexes, V x) {
  const V inverse = M::div(M::splat(1), x);  // First, since the square could overflow.
  return M::mul(inverse, inverse);
}
OPYARD_FUNCTOR(Atan2, traits::as_floats, V a, V b) { return M::atan2(a, b); }
OPYARD_FUNCTOR(Fmod, traits::numbers | traits::divides, V a, V b) { return M::fmod(a, b); }

/// Whether the division that left `rest` rounded its quotient up, which is when that was negative.
template <class M, class V>
OPYARD_HOST_DEVICE static inline auto rounded_up(V rest, V divisor) {
  return M::both(M::nonzero(rest), M::differ(M::less(rest, M::zero()), M::less(divisor, M::zero())));
}

OPYARD_FUNCTOR(Remainder, traits::numbers | traits::divides, V a, V b) {
  const V rest = M::fmod(a, b);
  return M::select(rounded_up<M>(rest, b), M::add(rest, b), rest);
}

OPYARD_FUNCTOR(TruncDiv, traits::numbers | traits::divides | traits::exact_scalars, V a, V b) {
  return M::trunc(M::div(a, b));
}

OPYARD_FUNCTOR(FloorDiv, traits::numbers | traits::divides | traits::exact_scalars, V a, V b) {
  const V quotient = M::div(a, b);
  const V rest = M::fmod(a, b);
  const V excess = M::select(rounded_up<M>(rest, b), M::splat(1), M::zero());
  if constexpr (M::is_float) {
    // The floor of `quotient` would be one too many wherever that was rounded up to a whole number.
    const V near = M::sub(M::div(M::sub(a, rest), b), excess);
    const V below = M::floor(near);
    const V whole = M::select(M::less(M::splat(0.5), M::sub(near, below)), M::add(below, M::splat(1)), below);
    const V signed_zero = M::mul(M::zero(), quotient);
    return M::select(M::nonzero(b), M::select(M::nonzero(near), whole, signed_zero), quotient);
  } else {
    return M::sub(quotient, excess);
  }
}

// These give NaN if either is NaN, which no instruction for a maximum does everywhere.
template <class M, class V>
OPYARD_HOST_DEVICE static inline V larger(V a, V b) {
  return M::select(M::either(M::less(a, b), M::is_nan(b)), b, a);
}

template <class M, class V>
OPYARD_HOST_DEVICE static inline V smaller(V a, V b) {
  return M::select(M::either(M::less(b, a), M::is_nan(b)), b, a);
}

OPYARD_FUNCTOR(Maximum, traits::any_dtype | traits::no_wrap, V a, V b) { return larger<M>(a, b); }
OPYARD_FUNCTOR(Minimum, traits::any_dtype | traits::no_wrap, V a, V b) { return smaller<M>(a, b); }
OPYARD_FUNCTOR(Clamp, traits::numbers | traits::no_wrap, V x, V min, V max) {
  return smaller<M>(larger<M>(x, min), max);
}
