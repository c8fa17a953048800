// The functors that compare, combine conditions or bits, and choose. See functors.h.

OPYARD_FUNCTOR(Eq, traits::predicate | traits::complexes, V a, V b) { return M::equal(a, b); }
OPYARD_FUNCTOR(Ne, traits::predicate | traits::complexes, V a, V b) { return M::invert(M::equal(a, b)); }
OPYARD_FUNCTOR(Lt, traits::predicate, V a, V b) { return M::less(a, b); }
OPYARD_FUNCTOR(Gt, traits::predicate, V a, V b) { return M::less(b, a); }
OPYARD_FUNCTOR(Le, traits::predicate, V a, V b) { return M::either(M::less(a, b), M::equal(a, b)); }
OPYARD_FUNCTOR(Ge, traits::predicate, V a, V b) { return M::either(M::less(b, a), M::equal(a, b)); }
OPYARD_FUNCTOR(IsNan, traits::predicate | traits::complexes, V x) { return M::is_nan(x); }
OPYARD_FUNCTOR(IsInf, traits::predicate | traits::complexes, V x) { return M::is_inf(x); }

OPYARD_FUNCTOR(LogicalNot, traits::predicate | traits::complexes, V x) { return M::equal(x, M::zero()); }

OPYARD_FUNCTOR(LogicalAnd, traits::predicate | traits::complexes, V a, V b) {
  return M::both(M::nonzero(a), M::nonzero(b));
}

OPYARD_FUNCTOR(LogicalOr, traits::predicate | traits::complexes, V a, V b) {
  return M::either(M::nonzero(a), M::nonzero(b));
}

OPYARD_FUNCTOR(LogicalXor, traits::predicate | traits::complexes, V a, V b) {
  return M::differ(M::nonzero(a), M::nonzero(b));
}

// As a bool, -1 is true, which is every bit that it has.
OPYARD_FUNCTOR(BitwiseNot, traits::bits, V x) { return M::bit_xor(x, M::splat(-1)); }
OPYARD_FUNCTOR(BitwiseAnd, traits::bits, V a, V b) { return M::bit_and(a, b); }
OPYARD_FUNCTOR(BitwiseOr, traits::bits, V a, V b) { return M::bit_or(a, b); }
OPYARD_FUNCTOR(BitwiseXor, traits::bits, V a, V b) { return M::bit_xor(a, b); }

// A count that is negative or too large has a bit outside `most`, and shifts out every bit.
OPYARD_FUNCTOR(ShiftLeft, traits::integers | traits::no_wrap, V x, V count) {
  const V most = M::splat(8 * sizeof(typename M::Lane) - 1);
  const V valid = M::bit_and(count, most);
  return M::select(M::equal(count, valid), M::shift_left(x, valid), M::zero());
}

OPYARD_FUNCTOR(ShiftRight, traits::integers | traits::no_wrap, V x, V count) {
  const V most = M::splat(8 * sizeof(typename M::Lane) - 1);
  const V valid = M::bit_and(count, most);
  const V sign = M::select(M::less(x, M::zero()), M::splat(-1), M::zero());
  return M::select(M::equal(count, valid), M::shift_right(x, valid), sign);
}

OPYARD_FUNCTOR(Where, traits::any_dtype | traits::has_condition | traits::complexes, V condition, V yes, V no) {
  return M::select(M::nonzero(condition), yes, no);
}
