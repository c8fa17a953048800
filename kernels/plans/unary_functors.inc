// The functors of one tensor: signs, rounding, mathematical functions and activations. See functors.h.

OPYARD_FUNCTOR(Neg, "neg", traits::numbers, V x) { return M::neg(x); }
OPYARD_FUNCTOR(Abs, "abs", traits::numbers, V x) { return M::abs(x); }

OPYARD_FUNCTOR(Sign, "sign", traits::any_dtype, V x) {
  const V one = M::splat(1);
  return M::select(M::less(M::zero(), x), one, M::select(M::less(x, M::zero()), M::neg(one), M::zero()));
}

OPYARD_FUNCTOR(Ceil, "ceil", traits::numbers, V x) { return M::ceil(x); }
OPYARD_FUNCTOR(Floor, "floor", traits::numbers, V x) { return M::floor(x); }
OPYARD_FUNCTOR(Round, "round", traits::numbers, V x) { return M::round(x); }
OPYARD_FUNCTOR(Trunc, "trunc", traits::numbers, V x) { return M::trunc(x); }

OPYARD_FUNCTOR(Acos, "acos", traits::as_floats, V x) { return M::acos(x); }
OPYARD_FUNCTOR(Acosh, "acosh", traits::as_floats, V x) { return M::acosh(x); }
OPYARD_FUNCTOR(Asin, "asin", traits::as_floats, V x) { return M::asin(x); }
OPYARD_FUNCTOR(Asinh, "asinh", traits::as_floats, V x) { return M::asinh(x); }
OPYARD_FUNCTOR(Atan, "atan", traits::as_floats, V x) { return M::atan(x); }
OPYARD_FUNCTOR(Atanh, "atanh", traits::as_floats, V x) { return M::atanh(x); }
OPYARD_FUNCTOR(Cos, "cos", traits::as_floats, V x) { return M::cos(x); }
OPYARD_FUNCTOR(Cosh, "cosh", traits::as_floats, V x) { return M::cosh(x); }
OPYARD_FUNCTOR(Erf, "erf", traits::as_floats, V x) { return M::erf(x); }
OPYARD_FUNCTOR(Exp, "exp", traits::as_floats, V x) { return M::exp(x); }
OPYARD_FUNCTOR(Expm1, "expm1", traits::as_floats, V x) { return M::expm1(x); }
OPYARD_FUNCTOR(Log, "log", traits::as_floats, V x) { return M::log(x); }
OPYARD_FUNCTOR(Log10, "log10", traits::as_floats, V x) { return M::log10(x); }
OPYARD_FUNCTOR(Log1p, "log1p", traits::as_floats, V x) { return M::log1p(x); }
OPYARD_FUNCTOR(Log2, "log2", traits::as_floats, V x) { return M::log2(x); }
OPYARD_FUNCTOR(Sin, "sin", traits::as_floats, V x) { return M::sin(x); }
OPYARD_FUNCTOR(Sinh, "sinh", traits::as_floats, V x) { return M::sinh(x); }
OPYARD_FUNCTOR(Sqrt, "sqrt", traits::as_floats, V x) { return M::sqrt(x); }
OPYARD_FUNCTOR(Tan, "tan", traits::as_floats, V x) { return M::tan(x); }
OPYARD_FUNCTOR(Tanh, "tanh", traits::as_floats, V x) { return M::tanh(x); }
OPYARD_FUNCTOR(Reciprocal, "reciprocal", traits::as_floats, V x) { return M::div(M::splat(1), x); }
OPYARD_FUNCTOR(Rsqrt, "rsqrt", traits::as_floats, V x) { return M::div(M::splat(1), M::sqrt(x)); }

template <class M, class V>
OPYARD_HOST_DEVICE static inline V times_sigmoid(V factor, V x) {
  return M::div(factor, M::add(M::splat(1), M::exp(M::neg(x))));
}

OPYARD_FUNCTOR(Sigmoid, "sigmoid", traits::as_floats, V x) { return times_sigmoid<M>(M::splat(1), x); }
OPYARD_FUNCTOR(Silu, "silu", traits::floats, V x) { return times_sigmoid<M>(x, x); }
OPYARD_FUNCTOR(Relu, "relu", traits::numbers, V x) { return M::select(M::less(x, M::zero()), M::zero(), x); }

template <class M, class V>
OPYARD_HOST_DEVICE static inline V times_hard_sigmoid(V factor, V x) {
  const V six = M::splat(6);
  const V ramp = M::add(x, M::splat(3));
  const V cut = M::select(M::less(ramp, M::zero()), M::zero(), M::select(M::less(six, ramp), six, ramp));
  return M::mul(factor, M::div(cut, six));
}

OPYARD_FUNCTOR(Hardsigmoid, "hardsigmoid", traits::floats, V x) {
  return times_hard_sigmoid<M>(M::splat(1), x);
}
OPYARD_FUNCTOR(Hardswish, "hardswish", traits::floats, V x) { return times_hard_sigmoid<M>(x, x); }

OPYARD_FUNCTOR(Gelu, "gelu", traits::floats, V x) { return M::mul(x, M::normal_cdf(x)); }

// (1 + tanh(u)) / 2 is sigmoid(2u), which is quicker and does not cancel.
OPYARD_FUNCTOR(TanhGelu, "gelu", traits::floats, V x) {
  const V cubic = M::add(x, M::mul(M::splat(0.044715), M::mul(x, M::mul(x, x))));
  return times_sigmoid<M>(x, M::mul(cubic, M::splat(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi)));
}

OPYARD_FUNCTOR(GeluBackward, "gelu_backward", traits::floats, V gradient, V x) {
  const V bell = M::exp(M::mul(M::mul(x, x), M::splat(-0.5)));
  const V density = M::mul(bell, M::splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2));
  return M::mul(gradient, M::add(M::normal_cdf(x), M::mul(x, density)));
}

OPYARD_FUNCTOR(TanhGeluBackward, "gelu_backward", traits::floats, V gradient, V x) {
  const V one = M::splat(1);
  const V scaled = M::mul(x, M::splat(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi));
  const V term = M::mul(M::splat(0.044715), M::mul(x, x));
  const V gate = times_sigmoid<M>(one, M::mul(scaled, M::add(one, term)));
  const V slope = M::mul(M::mul(gate, M::sub(one, gate)), scaled);
  return M::mul(gradient, M::add(gate, M::mul(slope, M::add(one, M::mul(M::splat(3), term)))));
}

OPYARD_FUNCTOR(LeakyRelu, "leaky_relu", traits::floats | traits::exact_scalars, V x, V slope) {
  return M::select(M::less(M::zero(), x), x, M::mul(x, slope));
}

OPYARD_FUNCTOR(Elu, "elu", traits::floats | traits::exact_scalars, V x, V alpha, V scale, V input_scale) {
  const V below = M::mul(M::expm1(M::mul(x, input_scale)), M::mul(alpha, scale));
  return M::select(M::less(x, M::zero()), below, M::mul(x, scale));
}

OPYARD_FUNCTOR(Softplus, "softplus", traits::floats | traits::exact_scalars, V x, V beta, V threshold) {
  const V scaled = M::mul(x, beta);
  return M::select(M::less(threshold, scaled), x, M::div(M::log1p(M::exp(scaled)), beta));
}
