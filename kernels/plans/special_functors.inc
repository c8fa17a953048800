// The functors that go one element at a time, so that `V` is always a number. See functors.h.

/// Where a series for a result of this type may end.
template <class V>
OPYARD_HOST_DEVICE static inline double negligible() {
  return sizeof(V) == sizeof(float) ? 1e-8 : 1e-17;
}

OPYARD_FUNCTOR(Polygamma, traits::as_floats | traits::exact_scalars, V x, V n) {
  return static_cast<V>(special::polygamma(n, x, negligible<V>()));
}
OPYARD_FUNCTOR(Zeta, traits::as_floats, V s, V q) {
  return static_cast<V>(special::zeta(s, q, negligible<V>()));
}
OPYARD_FUNCTOR(IncompleteGamma, traits::floats, V a, V x, V is_upper) {
  return static_cast<V>(special::incomplete_gamma(a, x, is_upper != 0, negligible<V>()));
}

OPYARD_FUNCTOR(Sinc, traits::as_floats, V x) {
  const V angle = x * static_cast<V>(special::pi);
  if (std::isinf(angle) && !std::isinf(x)) return static_cast<V>(0);
  return x == 0 ? static_cast<V>(1) : std::sin(angle) / angle;
}

/// `frexp`, which for a normal number only moves bits.
template <class V>
OPYARD_HOST_DEVICE static inline V split_off_exponent(V x, int& exponent) {
  using Limits = std::numeric_limits<V>;
  using Bits = std::conditional_t<sizeof(V) == 4, std::uint32_t, std::uint64_t>;
  constexpr int shift = Limits::digits - 1;
  constexpr Bits all = 2 * Limits::max_exponent - 1;
  constexpr Bits of_half = Limits::max_exponent - 2;
  Bits bits = 0;
  memcpy(&bits, &x, sizeof(V));
  const Bits field = (bits >> shift) & all;
  exponent = 0;
  if (field == 0 || field == all) return field == 0 ? std::frexp(x, &exponent) : x;
  exponent = static_cast<int>(field) - static_cast<int>(of_half);
  bits ^= (field ^ of_half) << shift;
  memcpy(&x, &bits, sizeof(V));
  return x;
}

OPYARD_FUNCTOR(Mantissa, traits::floats, V x) {
  int exponent = 0;
  return split_off_exponent(x, exponent);
}
OPYARD_FUNCTOR(Exponent, traits::floats, V x) {
  int exponent = 0;
  split_off_exponent(x, exponent);
  return static_cast<V>(exponent);
}

// The power of two alone may overflow or vanish where the product does not.
OPYARD_FUNCTOR(Ldexp, traits::as_floats, V x, V exponent) {
  if (std::fabs(exponent) < 100 || !std::isfinite(exponent)) return x * std::exp2(exponent);
  const int whole = static_cast<int>(exponent < -5000 ? -5000 : exponent > 5000 ? 5000 : exponent);
  const V rest = exponent - static_cast<V>(whole);
  const V scaled = std::ldexp(x, whole);
  return rest == 0 || std::fabs(rest) >= 1 ? scaled : scaled * std::exp2(rest);
}

// `nextafter` for a half dtype, computed in float32. A step of 5/8 to 5/4 of the gap rounds to the neighbour.
OPYARD_FUNCTOR(NextHalf, traits::floats, V x, V target, V relative_step, V least, V largest) {
  if (std::isnan(x) || std::isnan(target)) return x + target;
  if (x == target) return target;
  if (std::isinf(x)) return std::copysign(largest, x);
  const V step = std::fabs(x) * relative_step;
  const V next = x + std::copysign(step > least ? step : least, target - x);
  return next == 0 ? std::copysign(next, x) : next;
}

/// As an unsigned number, which holds that of the lowest integer too.
template <class V>
OPYARD_HOST_DEVICE static inline std::make_unsigned_t<V> magnitude_of(V x) {
  // With no branch, which the signs would make hard to predict.
  using Unsigned = std::make_unsigned_t<V>;
  const auto sign = static_cast<Unsigned>(std::is_signed_v<V> ? x >> (8 * sizeof(V) - 1) : 0);
  return static_cast<Unsigned>((static_cast<Unsigned>(x) ^ sign) - sign);
}

template <class Unsigned>
OPYARD_HOST_DEVICE static inline Unsigned common_divisor(Unsigned a, Unsigned b) {
  while (b != 0) {
    const auto rest = static_cast<Unsigned>(a % b);
    a = b;
    b = rest;
  }
  return a;
}

OPYARD_FUNCTOR(Gcd, traits::integers | traits::no_wrap, V a, V b) {
  return static_cast<V>(common_divisor(magnitude_of(a), magnitude_of(b)));
}
OPYARD_FUNCTOR(Lcm, traits::integers | traits::no_wrap, V a, V b) {
  const auto divisor = common_divisor(magnitude_of(a), magnitude_of(b));
  return divisor == 0 ? M::zero() : M::mul(static_cast<V>(magnitude_of(a) / divisor), static_cast<V>(magnitude_of(b)));
}
