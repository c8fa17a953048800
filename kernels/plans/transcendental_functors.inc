// The functors of exponentials, logarithms, trigonometry and error functions. See functors.h.

OPYARD_LIBRARY_FUNCTOR(Acos, acos, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Asin, asin, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Atan, atan, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Atanh, atanh, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Cos, cos, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Erfc, erfc, u15)
OPYARD_LIBRARY_FUNCTOR(Log10, log10, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Log2, log2, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Sin, sin, u10, traits::complexes)
OPYARD_LIBRARY_FUNCTOR(Tan, tan, u10, traits::complexes)

// These are in the vocabulary: other kernels use them, or it does better than the library.
OPYARD_FUNCTOR(Acosh, traits::as_floats | traits::complexes, V x) { return M::acosh(x); }
OPYARD_FUNCTOR(Asinh, traits::as_floats | traits::complexes, V x) { return M::asinh(x); }
OPYARD_FUNCTOR(Cosh, traits::as_floats | traits::complexes, V x) { return M::cosh(x); }
OPYARD_FUNCTOR(Erf, traits::as_floats, V x) { return M::erf(x); }
OPYARD_FUNCTOR(Exp, traits::as_floats | traits::complexes, V x) { return M::exp(x); }
OPYARD_FUNCTOR(Expm1, traits::as_floats | traits::complexes, V x) { return M::expm1(x); }
OPYARD_FUNCTOR(Log, traits::as_floats | traits::complexes, V x) { return M::log(x); }
OPYARD_FUNCTOR(Log1p, traits::as_floats | traits::complexes, V x) { return M::log1p(x); }
OPYARD_FUNCTOR(Sinh, traits::as_floats | traits::complexes, V x) { return M::sinh(x); }
OPYARD_FUNCTOR(Tanh, traits::as_floats | traits::complexes, V x) { return M::tanh(x); }
