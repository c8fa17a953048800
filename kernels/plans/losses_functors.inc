// The functors of the losses that would otherwise take several passes. See functors.h, and HuberShape.

template <class M, class V>
OPYARD_HOST_DEVICE static inline V within_width(V x, V width) {
  return M::select(M::less(width, x), width, M::select(M::less(x, M::neg(width)), M::neg(width), x));
}

OPYARD_FUNCTOR(HuberLoss, traits::floats | traits::exact_scalars, V x, V target, V width, V scale) {
  const V error = M::sub(x, target);
  const V near = within_width<M>(error, width);
  return M::mul(M::mul(near, scale), M::sub(error, M::mul(near, M::splat(0.5))));
}

OPYARD_FUNCTOR(HuberSlope, traits::floats | traits::exact_scalars, V x, V target, V width, V factor) {
  return M::mul(within_width<M>(M::sub(x, target), width), factor);
}

OPYARD_FUNCTOR(AbsoluteError, traits::floats, V x, V target) { return M::abs(M::sub(x, target)); }

OPYARD_FUNCTOR(SquaredError, traits::floats, V x, V target) {
  const V error = M::sub(x, target);
  return M::mul(error, error);
}

OPYARD_FUNCTOR(SquaredErrorSlope, traits::floats | traits::exact_scalars, V x, V target, V factor,
               V gradient) {
  return M::mul(M::mul(M::sub(x, target), factor), gradient);
}
