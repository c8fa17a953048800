// The bodies of the functors that have the trait `complexes`. Each gives a Z, or as its traits say a real
// number or a bool. See complex_math.h.

OPYARD_COMPLEX_FUNCTOR(Compose, Z real, Z imag) { return Z(real.real(), imag.real()); }
OPYARD_COMPLEX_FUNCTOR(Polar, Z size, Z angle) {
  return Z(size.real() * std::cos(angle.real()), size.real() * std::sin(angle.real()));
}

OPYARD_COMPLEX_FUNCTOR(Conj, Z z) { return conj(z); }
OPYARD_COMPLEX_FUNCTOR(Neg, Z z) { return -z; }
OPYARD_COMPLEX_FUNCTOR(Abs, Z z) { return magnitude(z); }

OPYARD_COMPLEX_FUNCTOR(Add, Z a, Z b) { return a + b; }
OPYARD_COMPLEX_FUNCTOR(Sub, Z a, Z b) { return a - b; }
OPYARD_COMPLEX_FUNCTOR(AddScaled, Z a, Z b, Z alpha) { return a + times(b, alpha); }
OPYARD_COMPLEX_FUNCTOR(Mul, Z a, Z b) { return times(a, b); }
OPYARD_COMPLEX_FUNCTOR(Div, Z a, Z b) { return over(a, b); }
OPYARD_COMPLEX_FUNCTOR(Cube, Z z) { return times(times(z, z), z); }
OPYARD_COMPLEX_FUNCTOR(Reciprocal, Z z) { return over(Z(1), z); }
OPYARD_COMPLEX_FUNCTOR(InverseSquare, Z z) {
  const Z inverse = over(Z(1), z);
  return times(inverse, inverse);
}
OPYARD_COMPLEX_FUNCTOR(Rsqrt, Z z) { return over(Z(1), sqrt(z)); }
OPYARD_COMPLEX_FUNCTOR(Pow, Z a, Z b) { return pow(a, b); }
OPYARD_COMPLEX_FUNCTOR(Addcmul, Z z, Z a, Z b, Z value) { return z + times(times(value, a), b); }
OPYARD_COMPLEX_FUNCTOR(Addcdiv, Z z, Z a, Z b, Z value) { return z + over(times(value, a), b); }
OPYARD_COMPLEX_FUNCTOR(Lerp, Z start, Z end, Z weight) {
  const bool is_near = 4 * (weight.real() * weight.real() + weight.imag() * weight.imag()) < 1;
  const Z base(is_near ? start.real() : end.real(), is_near ? start.imag() : end.imag());
  return base + times(Z(weight.real() - (is_near ? 0 : 1), weight.imag()), end - start);
}

OPYARD_COMPLEX_FUNCTOR(Eq, Z a, Z b) { return a == b; }
OPYARD_COMPLEX_FUNCTOR(Ne, Z a, Z b) { return a != b; }
OPYARD_COMPLEX_FUNCTOR(IsNan, Z z) { return std::isnan(z.real()) || std::isnan(z.imag()); }
OPYARD_COMPLEX_FUNCTOR(IsInf, Z z) { return std::isinf(z.real()) || std::isinf(z.imag()); }
OPYARD_COMPLEX_FUNCTOR(LogicalNot, Z z) { return !is_nonzero(z); }
OPYARD_COMPLEX_FUNCTOR(LogicalAnd, Z a, Z b) { return is_nonzero(a) && is_nonzero(b); }
OPYARD_COMPLEX_FUNCTOR(LogicalOr, Z a, Z b) { return is_nonzero(a) || is_nonzero(b); }
OPYARD_COMPLEX_FUNCTOR(LogicalXor, Z a, Z b) { return is_nonzero(a) != is_nonzero(b); }
OPYARD_COMPLEX_FUNCTOR(Where, Z condition, Z yes, Z no) { return condition.real() != 0 ? yes : no; }

OPYARD_COMPLEX_FUNCTOR(Acos, Z z) { return acos(z); }
OPYARD_COMPLEX_FUNCTOR(Acosh, Z z) { return acosh(z); }
OPYARD_COMPLEX_FUNCTOR(Asin, Z z) { return asin(z); }
OPYARD_COMPLEX_FUNCTOR(Asinh, Z z) { return asinh(z); }
OPYARD_COMPLEX_FUNCTOR(Atan, Z z) { return atan(z); }
OPYARD_COMPLEX_FUNCTOR(Atanh, Z z) { return atanh(z); }
OPYARD_COMPLEX_FUNCTOR(Cos, Z z) { return cos(z); }
OPYARD_COMPLEX_FUNCTOR(Cosh, Z z) { return cosh(z); }
OPYARD_COMPLEX_FUNCTOR(Exp, Z z) { return exp(z); }
OPYARD_COMPLEX_FUNCTOR(Log, Z z) { return log(z); }
OPYARD_COMPLEX_FUNCTOR(Sin, Z z) { return sin(z); }
OPYARD_COMPLEX_FUNCTOR(Sinh, Z z) { return sinh(z); }
OPYARD_COMPLEX_FUNCTOR(Sqrt, Z z) { return sqrt(z); }
OPYARD_COMPLEX_FUNCTOR(Tan, Z z) { return tan(z); }
OPYARD_COMPLEX_FUNCTOR(Tanh, Z z) { return tanh(z); }
OPYARD_COMPLEX_FUNCTOR(Exp2, Z z) { return exp(z * static_cast<Real<Z>>(std::numbers::ln2)); }
OPYARD_COMPLEX_FUNCTOR(Log2, Z z) { return log(z) / static_cast<Real<Z>>(std::numbers::ln2); }
OPYARD_COMPLEX_FUNCTOR(Log10, Z z) { return log(z) / static_cast<Real<Z>>(std::numbers::ln10); }

// Near 0, these two keep the digits that a sum with 1 would lose.
OPYARD_COMPLEX_FUNCTOR(Expm1, Z z) {
  const Real<Z> half = std::sin(z.imag() / 2);
  return Z(std::expm1(z.real()) * std::cos(z.imag()) - 2 * half * half,
           std::exp(z.real()) * std::sin(z.imag()));
}
OPYARD_COMPLEX_FUNCTOR(Log1p, Z z) {
  const Real<Z> x = z.real();
  const Real<Z> y = z.imag();
  if (2 * std::fabs(x) < 1 && 2 * std::fabs(y) < 1)
    return Z(std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x));
  return log(Z(1 + x, y));
}

OPYARD_COMPLEX_FUNCTOR(Sigmoid, Z z) { return logistic(Z(1), z); }
OPYARD_COMPLEX_FUNCTOR(Silu, Z z) { return logistic(z, z); }
OPYARD_COMPLEX_FUNCTOR(SigmoidBackward, Z gradient, Z y) { return times(gradient, conj(times(Z(1) - y, y))); }
OPYARD_COMPLEX_FUNCTOR(TanhBackward, Z gradient, Z y) { return times(gradient, conj(Z(1) - times(y, y))); }
