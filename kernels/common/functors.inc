// What each element-wise operator computes, written once over a vocabulary `M` such as ScalarMath.
//
// This has no include guard and no namespace: a function inlines vector instructions only if it was compiled
// for them, so each instruction set includes these again, in a namespace of its own.

template <class M, class V = typename M::Value>
struct Sum {
  V operator()(V a, V b) const { return M::add(a, b); }
};

template <class M, class V = typename M::Value>
struct ScaledSum {
  V operator()(V a, V b, V alpha) const { return M::add(a, M::mul(b, alpha)); }
};

template <class M, class V = typename M::Value>
struct Product {
  V operator()(V a, V b) const { return M::mul(a, b); }
};

template <class M, class V = typename M::Value>
struct Relu {
  // Not a maximum, which loses NaN on some instruction sets.
  V operator()(V x) const { return M::select(M::less(x, M::zero()), M::zero(), x); }
};
