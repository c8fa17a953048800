// Functions of float32 that are computed in float64, where a short series is nearly exact. That is quicker
// than carrying two floats for each number, as SLEEF does. Each is within one unit in the last place.
// Included by vector_functions.inc.

struct DoubledFunctions : private ElementaryFunctions<double> {
  using F = VectorMath<float>;
  using Floats = F::Value;

  static Floats sin(Floats x) { return periodic<::sinf>(x, in_doubles<sine>(x)); }
  static Floats cos(Floats x) { return periodic<::cosf>(x, in_doubles<cosine>(x)); }
  static Floats tan(Floats x) { return periodic<::tanf>(x, in_doubles<tangent>(x)); }
  static Floats cosh(Floats x) { return in_doubles<hyperbolic_cosine>(F::abs(x)); }
  static Floats sinh(Floats x) { return hn::CopySign(in_doubles<hyperbolic_sine>(F::abs(x)), x); }
  static Floats atan(Floats x) { return atan2(x, F::splat(1)); }

  static Floats atanh(Floats x) {
    return F::select(F::less(F::abs(x), F::splat(0x1p-14)), x, in_doubles<area_tangent>(x));
  }

  static Floats atan2(Floats y, Floats x) {
    // Only the ratio counts, which is 1 for two infinities and 0 for two zeros.
    const Floats one = F::splat(1);
    const auto are_infinite = F::both(F::is_inf(x), F::is_inf(y));
    const auto are_zero = F::both(F::equal(x, F::zero()), F::equal(y, F::zero()));
    const Floats across = F::select(F::either(are_infinite, are_zero), hn::CopySign(one, x), x);
    return hn::CopySign(in_doubles<angle>(F::select(are_infinite, one, F::abs(y)), across), y);
  }

  static Floats hypot(Floats a, Floats b) {
    const Floats infinity = F::splat(std::numeric_limits<float>::infinity());
    return F::select(F::either(F::is_inf(a), F::is_inf(b)), infinity, in_doubles<length>(a, b));
  }

  static Floats pow(Floats x, Floats y) {
    const Floats one = F::splat(1);
    const auto is_whole = F::equal(hn::Trunc(y), y);
    const Floats half = F::mul(y, F::splat(0.5));
    const auto is_odd = F::both(is_whole, F::invert(F::equal(hn::Trunc(half), half)));
    const auto is_one = F::either(F::equal(y, F::zero()), F::equal(F::abs(x), one));
    const Floats size = F::select(is_one, one, in_doubles<power>(F::abs(x), y));
    const auto is_real = F::either(F::either(is_whole, F::is_inf(x)), F::invert(F::less(x, F::zero())));
    return F::select(is_real, F::select(is_odd, hn::CopySign(size, x), size),
                     F::splat(std::numeric_limits<float>::quiet_NaN()));
  }

 private:
  static constexpr double pi = std::numbers::pi;

  template <auto function, class... V>
  static Floats in_doubles(V... x) {
    const hn::Half<F::Tag> half;
    const Value lower = function(hn::PromoteTo(M::Tag(), hn::LowerHalf(half, x))...);
    const Value upper = function(hn::PromoteTo(M::Tag(), hn::UpperHalf(half, x))...);
    return hn::Combine(F::Tag(), hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
  }

  /// Two doubles hold too little of pi for a huge `x`, which goes to the C library.
  template <float (*function)(float)>
  static Floats periodic(Floats x, Floats result) {
    const auto huge = F::less(F::splat(0x1p40), F::abs(x));
    return F::any(huge) ? F::select(huge, each_lane<float, function>(x), result) : result;
  }

  static constexpr double alternating_factorial(int n) {
    return (n % 2 == 0 ? 1 : -1) * factorial(2 * n + 1);
  }

  /// `sin(x - turns * pi)`, negated if `count` is odd. That angle is at most a right one.
  static Value sine_after(Value x, Value turns, Value count) {
    constexpr double rest_of_pi = 1.2246467991473532e-16;
    const Value r = hn::NegMulAdd(turns, M::splat(rest_of_pi), hn::NegMulAdd(turns, M::splat(pi), x));
    const auto parity = hn::BitCast(hn::RebindToUnsigned<M::Tag>(), M::add(count, rounder()));
    return M::mul(hn::Xor(r, hn::BitCast(M::Tag(), hn::ShiftLeft<63>(parity))),
                  series<alternating_factorial, 0, 7>(M::mul(r, r)));
  }
  static Value sine(Value x) {
    const Value count = nearest_whole(x, 1 / pi);
    return sine_after(x, count, count);
  }
  static Value cosine(Value x) {
    const Value count = nearest_whole(M::add(x, M::splat(pi / 2)), 1 / pi);
    return sine_after(x, M::sub(count, M::splat(0.5)), count);
  }
  static Value tangent(Value x) { return hn::Div(sine(x), cosine(x)); }

  /// `exp(x) - less`
  static Value exponential(Value x, double less) {
    x = bounded(x, -200, 200);
    const Value count = nearest_whole(x, 1 / ln2);
    const Value r = hn::NegMulAdd(count, M::splat(ln2), x);
    const Value scale = two_to_the(count);
    return hn::MulAdd(M::mul(scale, r), series<factorial, 1, 9>(r), M::sub(scale, M::splat(less)));
  }
  static Value hyperbolic_cosine(Value x) {
    const Value grown = exponential(x, 0);
    return hn::MulAdd(grown, M::splat(0.5), hn::Div(M::splat(0.5), grown));
  }
  static Value hyperbolic_sine(Value x) {
    const Value growth = exponential(x, 1);
    return M::mul(M::add(growth, hn::Div(growth, M::add(growth, M::splat(1)))), M::splat(0.5));
  }

  static Value natural_logarithm(Value x) {
    const auto [exponent, f] = factors_of_normal(x);
    const Value s = hn::Div(f, M::add(f, M::splat(2)));
    const Value of_fraction = M::mul(s, series<half_of_odd, 0, 7>(M::mul(s, s)));
    return with_limits_of_log(x, hn::MulAdd(exponent, M::splat(ln2), of_fraction));
  }
  static Value power(Value x, Value y) { return exponential(M::mul(y, natural_logarithm(x)), 0); }
  static Value area_tangent(Value x) {
    const Value one = M::splat(1);
    return M::mul(natural_logarithm(hn::Div(M::add(one, x), M::sub(one, x))), M::splat(0.5));
  }

  /// `atan2` of a `y` that is not negative.
  static Value angle(Value y, Value x) {
    const auto is_steep = M::less(M::abs(x), y);
    const Value ratio = hn::Div(M::select(is_steep, M::abs(x), y), M::select(is_steep, y, M::abs(x)));
    // A Chebyshev fit.
    const Value flat =
        M::mul(ratio, polynomial(M::mul(ratio, ratio), 0.0014886919393047597, -0.009144629760592396,
                                 0.026305001110062377, -0.04896051402709067, 0.07031914250029966,
                                 -0.08931826777381315, 0.11088261628735159, -0.1428400379473353,
                                 0.19999949321141888, -0.3333333308107325, 1));
    const Value acute = M::select(is_steep, M::sub(M::splat(pi / 2), flat), flat);
    return M::select(M::less(x, M::zero()), M::sub(M::splat(pi), acute), acute);
  }

  static Value length(Value a, Value b) { return hn::Sqrt(hn::MulAdd(a, a, M::mul(b, b))); }
};
