// The functors of activations and their gradients. See functors.h.

template <class M, class V>
OPYARD_HOST_DEVICE static inline V times_sigmoid(V factor, V x) {
  return M::div(factor, M::add(M::splat(1), M::exp(M::neg(x))));
}

OPYARD_FUNCTOR(Sigmoid, traits::as_floats | traits::complexes, V x) { return times_sigmoid<M>(M::splat(1), x); }
OPYARD_FUNCTOR(Silu, traits::floats | traits::complexes, V x) { return times_sigmoid<M>(x, x); }
OPYARD_FUNCTOR(Relu, traits::numbers, V x) { return M::select(M::less(x, M::zero()), M::zero(), x); }

template <class M, class V>
OPYARD_HOST_DEVICE static inline V times_hard_sigmoid(V factor, V x) {
  const V six = M::splat(6);
  const V ramp = M::add(x, M::splat(3));
  const V cut = M::select(M::less(ramp, M::zero()), M::zero(), M::select(M::less(six, ramp), six, ramp));
  return M::mul(factor, M::div(cut, six));
}

OPYARD_FUNCTOR(Hardsigmoid, traits::floats, V x) {
  return times_hard_sigmoid<M>(M::splat(1), x);
}
OPYARD_FUNCTOR(Hardswish, traits::floats, V x) { return times_hard_sigmoid<M>(x, x); }

OPYARD_FUNCTOR(Gelu, traits::floats, V x) { return M::mul(x, M::normal_cdf(x)); }

// (1 + tanh(u)) / 2 is sigmoid(2u), which is quicker and does not cancel.
OPYARD_FUNCTOR(TanhGelu, traits::floats, V x) {
  const V cubic = M::add(x, M::mul(M::splat(0.044715), M::mul(x, M::mul(x, x))));
  return times_sigmoid<M>(x, M::mul(cubic, M::splat(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi)));
}

OPYARD_FUNCTOR(GeluBackward, traits::floats, V gradient, V x) {
  const V bell = M::exp(M::mul(M::mul(x, x), M::splat(-0.5)));
  const V density = M::mul(bell, M::splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2));
  return M::mul(gradient, M::add(M::normal_cdf(x), M::mul(x, density)));
}

OPYARD_FUNCTOR(TanhGeluBackward, traits::floats, V gradient, V x) {
  const V one = M::splat(1);
  const V scaled = M::mul(x, M::splat(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi));
  const V term = M::mul(M::splat(0.044715), M::mul(x, x));
  const V gate = times_sigmoid<M>(one, M::mul(scaled, M::add(one, term)));
  const V slope = M::mul(M::mul(gate, M::sub(one, gate)), scaled);
  return M::mul(gradient, M::add(gate, M::mul(slope, M::add(one, M::mul(M::splat(3), term)))));
}

OPYARD_FUNCTOR(LeakyRelu, traits::floats | traits::exact_scalars, V x, V slope) {
  return M::select(M::less(M::zero(), x), x, M::mul(x, slope));
}

OPYARD_FUNCTOR(Elu, traits::floats | traits::exact_scalars, V x, V alpha, V scale, V input_scale) {
  const V below = M::mul(M::expm1(M::mul(x, input_scale)), M::mul(alpha, scale));
  return M::select(M::less(x, M::zero()), below, M::mul(x, scale));
}

OPYARD_FUNCTOR(Softplus, traits::floats | traits::exact_scalars, V x, V beta, V threshold) {
  const V scaled = M::mul(x, beta);
  return M::select(M::less(threshold, scaled), x, M::div(M::log1p(M::exp(scaled)), beta));
}

template <class M, class V>
OPYARD_HOST_DEVICE static inline auto at_most(V a, V b) {
  return M::either(M::less(a, b), M::equal(a, b));
}

OPYARD_FUNCTOR(Threshold, traits::numbers | traits::exact_scalars, V x, V threshold, V value) {
  return M::select(at_most<M>(x, threshold), value, x);
}

OPYARD_FUNCTOR(Softshrink, traits::floats | traits::exact_scalars, V x, V lambda) {
  const V shrunk = M::select(M::less(x, M::zero()), M::add(x, lambda), M::sub(x, lambda));
  return M::select(at_most<M>(M::abs(x), lambda), M::zero(), shrunk);
}

OPYARD_FUNCTOR(ShrinkBackward, traits::floats, V gradient, V x, V lambda) {
  return M::select(at_most<M>(M::abs(x), lambda), M::zero(), gradient);
}

// With `e` for `exp(x)`, `tanh(log1p(e))` is `n / (n + 2)`, where `n` is `e * (e + 2)`. From 20 on it is 1.
template <class M, class V>
OPYARD_HOST_DEVICE static inline V mish_argument(V x) {
  return M::select(M::less(M::splat(20), x), M::splat(20), x);
}

OPYARD_FUNCTOR(Mish, traits::floats, V x) {
  const V e = M::exp(mish_argument<M>(x));
  const V n = M::mul(e, M::add(e, M::splat(2)));
  return M::mul(x, M::div(n, M::add(n, M::splat(2))));
}

OPYARD_FUNCTOR(MishBackward, traits::floats, V gradient, V x) {
  const V bounded = mish_argument<M>(x);
  const V e = M::exp(bounded);
  const V n = M::mul(e, M::add(e, M::splat(2)));
  const V divisor = M::add(n, M::splat(2));
  const V growth = M::div(M::mul(M::mul(e, M::add(e, M::splat(1))), M::splat(4)), divisor);
  return M::mul(gradient, M::div(M::add(n, M::mul(bounded, growth)), divisor));
}

OPYARD_FUNCTOR(LeakyReluBackward, traits::floats | traits::exact_scalars, V x, V gradient, V slope) {
  return M::select(M::less(M::zero(), x), gradient, M::mul(gradient, slope));
}

OPYARD_FUNCTOR(EluBackward, traits::floats | traits::exact_scalars, V gradient, V x, V alpha, V scale,
               V input_scale) {
  const V below = M::mul(M::exp(M::mul(x, input_scale)), M::mul(M::mul(alpha, scale), input_scale));
  return M::mul(gradient, M::select(M::less(M::zero(), x), scale, below));
}

OPYARD_FUNCTOR(EluResultBackward, traits::floats | traits::exact_scalars, V gradient, V y, V alpha, V scale,
               V input_scale) {
  const V below = M::mul(M::add(y, M::mul(alpha, scale)), input_scale);
  return M::mul(gradient, M::select(M::less(M::zero(), y), scale, below));
}

OPYARD_FUNCTOR(SoftplusBackward, traits::floats | traits::exact_scalars, V gradient, V x, V beta,
               V threshold) {
  const V scaled = M::mul(x, beta);
  return M::select(M::less(threshold, scaled), gradient, times_sigmoid<M>(gradient, scaled));
}

OPYARD_FUNCTOR(ThresholdBackward, traits::floats | traits::exact_scalars, V gradient,
               V x, V threshold) {
  return M::select(M::either(M::less(x, threshold), M::equal(x, threshold)), M::zero(), gradient);
}
OPYARD_FUNCTOR(SigmoidBackward, traits::floats | traits::complexes, V gradient, V y) {
  return M::mul(M::mul(gradient, M::sub(M::splat(1), y)), y);
}
OPYARD_FUNCTOR(TanhBackward, traits::floats | traits::complexes, V gradient, V y) {
  return M::mul(gradient, M::sub(M::splat(1), M::mul(y, y)));
}

OPYARD_FUNCTOR(SiluBackward, traits::floats, V gradient, V x) {
  const V gate = times_sigmoid<M>(M::splat(1), x);
  return M::mul(gradient, M::add(gate, M::mul(M::mul(x, M::sub(M::splat(1), gate)), gate)));
}

template <class M, class V>
OPYARD_HOST_DEVICE static inline V strictly_between(V gradient, V x, V min, V max) {
  return M::select(M::either(at_most<M>(x, min), at_most<M>(max, x)), M::zero(), gradient);
}

OPYARD_FUNCTOR(HardtanhBackward, traits::floats, V gradient, V x, V min, V max) {
  return strictly_between<M>(gradient, x, min, max);
}
OPYARD_FUNCTOR(HardsigmoidBackward, traits::floats, V gradient, V x) {
  return M::div(strictly_between<M>(gradient, x, M::splat(-3), M::splat(3)), M::splat(6));
}
OPYARD_FUNCTOR(HardswishBackward, traits::floats, V gradient, V x) {
  const V three = M::splat(3);
  const V rising = M::select(at_most<M>(three, x), M::splat(1), M::add(M::div(x, three), M::splat(0.5)));
  return M::mul(gradient, M::select(at_most<M>(x, M::neg(three)), M::zero(), rising));
}
