// The float32 functions that models spend their time in, inlined since a call to SLEEF costs as much as the
// work. Each is within two units in the last place. The polynomials are minimax fits for relative error,
// highest power first. Included by vector_functions.inc.

struct FloatFunctions {
  using M = VectorMath<float>;
  using Value = M::Value;

  static Value exp(Value x) {
    if (HWY_LIKELY(hn::AllTrue(M::Tag(), M::less(M::abs(x), M::splat(80))))) return bounded_exp(x);
    // Results of 0 are kept from underflowing, which some CPUs do slowly: masked softmax has many.
    const auto vanishes = M::less(x, M::splat(-104));
    const Value limit = M::splat(89);
    x = hn::IfThenZeroElse(vanishes, M::select(M::less(limit, x), limit, x));
    const Reduced e = reduced_exp(x);
    // In two factors, since the power may be beyond the exponents of a float.
    const auto half = hn::ShiftRight<1>(e.power);
    return hn::IfThenZeroElse(vanishes, scaled(scaled(e.factor, half), hn::Sub(e.power, half)));
  }

  static Value tanh(Value x) {
    const Value size = M::abs(x);
    const Value square = M::mul(x, x);
    const Value series =
        polynomial(square, -0.005704985F, 0.0206390861F, -0.0537397154F, 0.133314416F, -0.333332807F);
    const Value near = hn::MulAdd(M::mul(series, square), size, size);
    const Value grown = bounded_exp(hn::Min(M::add(size, size), M::splat(20)));
    const Value far = M::sub(M::splat(1), hn::Div(M::splat(2), M::add(grown, M::splat(1))));
    // NaN takes the side that has no Min, which would lose it.
    return hn::CopySign(M::select(M::less(M::splat(0.625), size), far, near), x);
  }

  static Value erf(Value x) {
    const Value size = M::abs(x);
    const Value series = polynomial(M::mul(x, x), -0.000591942342F, 0.00497913174F, -0.0267570373F,
                                    0.112815529F, -0.37612468F, 0.128379151F);
    const Value near = hn::MulAdd(series, size, size);
    // This one fits log(erfc(x)) / x.
    const Value bounded = hn::Min(size, M::splat(4));
    const Value slope =
        polynomial(M::sub(bounded, M::splat(1)), -1.18903445e-05F, 0.000258078537F, -0.00220070453F,
                   0.012197949F, -0.0537464395F, -0.789362073F, -1.84960556F);
    const Value far = M::sub(M::splat(1), bounded_exp(M::mul(slope, bounded)));
    return hn::CopySign(M::select(M::less(M::splat(0.9375), size), far, near), x);
  }

  /// Its error is within two units in the last place of 1, not of the result.
  static Value normal_cdf(Value x) {
    const Value size = M::abs(x);
    // It fits log(erfc(x / sqrt(2))) / x.
    const Value slope = polynomial(size, -1.61846299e-06F, 2.33852679e-05F, -0.000111800349F, -0.00013287882F,
                                   0.00493996637F, -0.0364135243F, -0.318291992F, -0.797885895F);
    const Value tails = bounded_exp(M::mul(slope, size));
    const Value tail = hn::IfThenZeroElse(M::less(M::splat(6), size), M::mul(tails, M::splat(0.5)));
    return M::select(M::less(x, M::zero()), tail, M::sub(M::splat(1), tail));
  }

  using IntTag = hn::RebindToSigned<M::Tag>;
  using Ints = hn::Vec<IntTag>;

  /// `factor` times 2 to the `power`.
  struct Reduced {
    Value factor;
    Ints power;
  };

  template <class... Lower>
  static Value polynomial(Value x, float highest, Lower... lower) {
    Value total = M::splat(highest);
    ((total = hn::MulAdd(total, x, M::splat(lower))), ...);
    return total;
  }

  static Reduced reduced_exp(Value x) {
    constexpr double ln2 = std::numbers::ln2;
    // Adding this leaves a whole number in the lowest bits.
    const Value rounder = M::splat(0x1.8p23);
    const Value shifted = hn::MulAdd(x, M::splat(1 / ln2), rounder);
    const Value power = M::sub(shifted, rounder);
    // The first part of log(2) is so short that its product is exact.
    constexpr double head = 0x1.63p-1;
    const Value rest = hn::NegMulAdd(power, M::splat(ln2 - head), hn::NegMulAdd(power, M::splat(head), x));
    return {polynomial(rest, 0.00138145604F, 0.0083687352F, 0.041668389F, 0.166665211F, 0.49999994F, 1, 1),
            hn::Sub(hn::BitCast(IntTag(), shifted), hn::BitCast(IntTag(), rounder))};
  }

  /// `x` times 2 to the `power`, which must be from -126 to 127.
  static Value scaled(Value x, Ints power) {
    return M::mul(x, hn::BitCast(M::Tag(), hn::ShiftLeft<23>(hn::Add(power, hn::Set(IntTag(), 127)))));
  }

  /// Meaningless unless `x` is from -80 to 80, or NaN.
  static Value bounded_exp(Value x) {
    const Reduced e = reduced_exp(x);
    return scaled(e.factor, e.power);
  }
};
