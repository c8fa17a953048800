// The functors that compare, combine conditions or bits, and choose. See functors.h.

OPYARD_FUNCTOR(Eq, "eq", traits::predicate, V a, V b) { return M::equal(a, b); }
OPYARD_FUNCTOR(Ne, "ne", traits::predicate, V a, V b) { return M::invert(M::equal(a, b)); }
OPYARD_FUNCTOR(Lt, "lt", traits::predicate, V a, V b) { return M::less(a, b); }
OPYARD_FUNCTOR(Gt, "gt", traits::predicate, V a, V b) { return M::less(b, a); }
OPYARD_FUNCTOR(Le, "le", traits::predicate, V a, V b) { return M::either(M::less(a, b), M::equal(a, b)); }
OPYARD_FUNCTOR(Ge, "ge", traits::predicate, V a, V b) { return M::either(M::less(b, a), M::equal(a, b)); }
OPYARD_FUNCTOR(IsNan, "isnan", traits::predicate, V x) { return M::is_nan(x); }
OPYARD_FUNCTOR(IsInf, "isinf", traits::predicate, V x) { return M::is_inf(x); }

OPYARD_FUNCTOR(LogicalNot, "logical_not", traits::predicate, V x) { return M::equal(x, M::zero()); }

OPYARD_FUNCTOR(LogicalAnd, "logical_and", traits::predicate, V a, V b) {
  return M::both(M::nonzero(a), M::nonzero(b));
}

OPYARD_FUNCTOR(LogicalOr, "logical_or", traits::predicate, V a, V b) {
  return M::either(M::nonzero(a), M::nonzero(b));
}

OPYARD_FUNCTOR(LogicalXor, "logical_xor", traits::predicate, V a, V b) {
  return M::differ(M::nonzero(a), M::nonzero(b));
}

// As a bool, -1 is true, which is every bit that it has.
OPYARD_FUNCTOR(BitwiseNot, "bitwise_not", traits::bits, V x) { return M::bit_xor(x, M::splat(-1)); }
OPYARD_FUNCTOR(BitwiseAnd, "bitwise_and", traits::bits, V a, V b) { return M::bit_and(a, b); }
OPYARD_FUNCTOR(BitwiseOr, "bitwise_or", traits::bits, V a, V b) { return M::bit_or(a, b); }
OPYARD_FUNCTOR(BitwiseXor, "bitwise_xor", traits::bits, V a, V b) { return M::bit_xor(a, b); }

OPYARD_FUNCTOR(Where, "where", traits::any_dtype, V condition, V yes, V no) {
  return M::select(M::nonzero(condition), yes, no);
}
