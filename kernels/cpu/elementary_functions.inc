// Logarithms, `expm1` and the error functions of float32 and float64, inlined and with no branch. They rely
// on fused multiply-adds to carry what a rounding loses. `erfc` is within 1.5 units in the last place, and
// the others within one. Included by vector_functions.inc.

template <class T>
struct ElementaryFunctions {
  using M = VectorMath<T>;
  using Value = typename M::Value;

  static Value log(Value x) { return logarithm<0>(x); }
  static Value log2(Value x) { return logarithm<2>(x); }
  static Value log10(Value x) { return logarithm<10>(x); }

  static Value log1p(Value x) {
    const Value one = M::splat(1);
    const Value sum = M::add(x, one);
    const Value lost = M::select(M::less(x, one), M::sub(x, M::sub(sum, one)), M::sub(one, M::sub(sum, x)));
    return hn::CopySign(logarithm<0>(sum, hn::Div(lost, sum)), x);
  }

  static Value expm1(Value x) {
    const Power e = power_of_e(bounded(x, is_single ? -20 : -40, is_single ? 89 : 710), M::zero());
    // Halved, since the power of two may be just beyond the exponents.
    const Value scale = two_to_the(M::sub(e.power, M::splat(1)));
    const Value whole = M::sub(scale, M::splat(0.5));
    const Value head = hn::MulAdd(scale, e.rest, whole);
    const Value lost =
        M::add(hn::MulAdd(scale, e.rest, M::sub(whole, head)), M::sub(M::sub(scale, whole), M::splat(0.5)));
    const Value half = M::add(head, hn::MulAdd(scale, e.excess, lost));
    return M::select(M::less(M::abs(x), M::splat(0x1p-60)), x, M::add(half, half));
  }

  static Value erf(Value x) {
    const Value size = M::abs(x);
    const Value near = hn::MulAdd(size, erf_series(x), size);
    return hn::CopySign(M::select(is_near_zero(x), near, M::sub(M::splat(1), erfc_tail(size))), x);
  }

  static Value erfc(Value x) {
    const Value head = M::sub(M::splat(1), x);
    const Value near = M::add(head, hn::NegMulAdd(x, erf_series(x), M::sub(M::sub(M::splat(1), head), x)));
    const Value tail = erfc_tail(M::abs(x));
    return M::select(is_near_zero(x), near,
                     M::select(M::less(x, M::zero()), M::sub(M::splat(2), tail), tail));
  }

 protected:
  static constexpr bool is_single = sizeof(T) == sizeof(float);
  static constexpr long double ln2 = std::numbers::ln2_v<long double>;
  static constexpr long double ln10 = std::numbers::ln10_v<long double>;

  /// Highest power first. The higher terms of a long one form two chains, so that neither waits for the
  /// other.
  template <class... Coefficients>
  static Value polynomial(Value x, Coefficients... coefficients) {
    constexpr int count = sizeof...(Coefficients);
    const Value terms[] = {M::splat(coefficients)...};
    Value total = terms[0];
    int next = 1;
    if constexpr (count > 9) {
      const Value square = M::mul(x, x);
      Value other = terms[1];
#pragma GCC unroll 16
      for (next = 2; next + 4 <= count; next += 2) {
        total = hn::MulAdd(total, square, terms[next]);
        other = hn::MulAdd(other, square, terms[next + 1]);
      }
      total = hn::MulAdd(total, x, other);
    }
#pragma GCC unroll 16
    for (; next < count; ++next) total = hn::MulAdd(total, x, terms[next]);
    return total;
  }

  /// The sum of `x^i / divisor(i)` for `i` from `First` to below `End`, over `x^First`.
  template <double (*divisor)(int), int First, int End, class... Higher>
  static Value series(Value x, Higher... higher) {
    if constexpr (First == End) {
      return polynomial(x, higher...);
    } else {
      constexpr double coefficient = 1 / divisor(End - 1);
      return series<divisor, First, End - 1>(x, higher..., coefficient);
    }
  }
  static constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
  static constexpr double half_of_odd(int n) { return n + 0.5; }

  /// NaN stays.
  static Value bounded(Value x, double low, double high) {
    return M::select(M::less(x, M::splat(low)), M::splat(low),
                     M::select(M::less(M::splat(high), x), M::splat(high), x));
  }

  /// Adding this leaves the nearest whole number in the lowest bits.
  static Value rounder() { return M::splat(is_single ? 0x1.8p23 : 0x1.8p52); }
  static Value nearest_whole(Value x, double factor) {
    return M::sub(hn::MulAdd(x, M::splat(factor), rounder()), rounder());
  }

  /// For a whole `power` within the normal exponents.
  static Value two_to_the(Value power) {
    const Value biased = M::add(power, M::add(rounder(), M::splat(bias)));
    return from_bits(hn::ShiftLeft<fraction_bits>(bits_of(biased)));
  }

  /// A positive number, as `2^power * (1 + fraction)`. That sum is from the root of 1/2 to that of 2.
  struct Factors {
    Value power;
    Value fraction;
  };

  static Factors factors_of_normal(Value x) {
    const auto root = bits_of(M::splat(std::numbers::sqrt2 / 2));
    const auto moved = hn::Add(bits_of(x), hn::Sub(bits_of(M::splat(1)), root));
    const Value field = from_bits(hn::Or(hn::ShiftRight<fraction_bits>(moved), bits_of(rounder())));
    const auto low = hn::AndNot(bits_of(M::splat(-Limits::infinity())), moved);
    return {M::sub(field, M::add(rounder(), M::splat(bias))),
            M::sub(from_bits(hn::Add(low, root)), M::splat(1))};
  }

  /// `finite` if `x` is positive and finite, and otherwise the logarithm of `x`.
  static Value with_limits_of_log(Value x, Value finite) {
    const Value infinity = M::splat(Limits::infinity());
    const Value low = M::select(M::equal(x, M::zero()), M::neg(infinity), M::splat(Limits::quiet_NaN()));
    return M::select(M::less(M::zero(), x), M::select(M::less(x, infinity), finite, x), low);
  }

 private:
  using Limits = std::numeric_limits<T>;
  using Bits = hn::RebindToUnsigned<typename M::Tag>;
  static constexpr int fraction_bits = Limits::digits - 1;
  static constexpr int bias = Limits::max_exponent - 1;

  static hn::Vec<Bits> bits_of(Value x) { return hn::BitCast(Bits(), x); }
  static Value from_bits(hn::Vec<Bits> bits) { return hn::BitCast(typename M::Tag(), bits); }

  /// The leading bits of a constant, so few that their product with any exponent is exact.
  static constexpr T head_of(long double constant) {
    constexpr long double scale = is_single ? 0x1p14 : 0x1p40;
    return static_cast<T>(static_cast<std::int64_t>(constant * scale) / scale);
  }

  /// `(log(x) + extra...) / log(Base)`, where a base of 0 stands for e.
  template <int Base, class... Extra>
  static Value logarithm(Value x, Extra... extra) {
    constexpr long double of_e = Base == 2 ? 1 / ln2 : Base == 10 ? 1 / ln10 : 1;
    constexpr long double of_two = Base == 2 ? 1 : ln2 * of_e;
    const auto is_subnormal = M::less(x, M::splat(Limits::min()));
    const auto [exponent, f] = factors_of_normal(M::select(is_subnormal, M::mul(x, M::splat(0x1p60)), x));
    const Value power = M::sub(exponent, hn::IfThenElseZero(is_subnormal, M::splat(60)));
    // log(1 + f) is 2 atanh(s), of which `near` has the terms `f - f^2 / 2`.
    const Value s = hn::Div(f, M::add(f, M::splat(2)));
    const Value z = M::mul(s, s);
    const Value half = M::mul(f, M::splat(0.5));
    const Value near = hn::NegMulAdd(half, f, f);
    const Value terms = hn::MulAdd(series<half_of_odd, 1, is_single ? 5 : 11>(z), z, M::mul(half, f));
    Value small = hn::MulAdd(s, terms, hn::NegMulAdd(half, f, M::sub(f, near)));
    ((small = M::add(small, extra)), ...);

    const Value factor = M::splat(of_e);
    const Value whole = M::mul(power, M::splat(head_of(of_two)));
    const Value head = hn::MulAdd(near, factor, whole);
    Value lost = hn::MulAdd(near, factor, M::sub(whole, head));
    if constexpr (Base != 2) lost = hn::MulAdd(power, M::splat(of_two - head_of(of_two)), lost);
    if constexpr (Base != 0) lost = hn::MulAdd(near, M::splat(of_e - static_cast<T>(of_e)), lost);
    return with_limits_of_log(x, M::add(head, hn::MulAdd(small, factor, lost)));
  }

  /// A power of e, as `2^power * (1 + rest + excess)`.
  struct Power {
    Value power;
    Value rest;
    Value excess;
  };

  /// That of `x + lost`, where `lost` is far below 1.
  static Power power_of_e(Value x, Value lost) {
    const Value power = nearest_whole(x, 1 / ln2);
    const Value head = hn::NegMulAdd(power, M::splat(head_of(ln2)), x);
    const Value tail = hn::NegMulAdd(power, M::splat(ln2 - head_of(ln2)), lost);
    const Value rest = M::add(head, tail);
    const Value dropped = M::add(M::sub(head, rest), tail);
    const Value higher = series<factorial, 2, is_single ? 9 : 14>(rest);
    return {power, rest, hn::MulAdd(M::mul(rest, rest), higher, hn::MulAdd(dropped, rest, dropped))};
  }

  static auto is_near_zero(Value x) { return M::less(M::abs(x), M::splat(0.75)); }

  // These polynomials are Chebyshev fits.

  /// `erf(x) / x - 1` near zero.
  static Value erf_series(Value x) {
    const Value z = M::mul(x, x);
    if constexpr (is_single) {
      return polynomial(z, -0.000675647957, 0.00511533211, -0.0268351146, 0.112833865, -0.376126195,
                        0.128379166);
    } else {
      return polynomial(z, 1.1472499701094691e-08, -1.5940066854661717e-07, 1.643068417974155e-06,
                        -1.4924196305569617e-05, 0.00012055289567541706, -0.0008548326188759752,
                        0.005223977615420539, -0.026866170644428485, 0.11283791670952596,
                        -0.37612638903183715, 0.1283791670955126);
    }
  }

  /// `erfc(x)` of a positive `x` that is not near zero. The fit is to `exp(x^2) * erfc(x) * (x + 1/2)`, as a
  /// function of `(x - 3) / (x + 3)`.
  static Value erfc_tail(Value size) {
    const auto vanishes = M::less(M::splat(is_single ? 10.2 : 27.5), size);
    const Value x = hn::IfThenZeroElse(vanishes, size);
    const Value t = hn::Div(M::sub(x, M::splat(3)), M::add(x, M::splat(3)));
    const Value level = M::splat(is_single ? 0.626504033 : 0.6265040291348648);
    Value slope = t;
    if constexpr (is_single) {
      slope = polynomial(t, 0.000993422831, 0.0010091225, -0.0119255573, 0.0342132242, -0.0596289883,
                         0.0648173791, -0.0237816027, -0.0678104276);
    } else {
      slope = polynomial(
          t, -4.948328693829615e-09, 5.271916499605368e-08, -3.3334676025568354e-08, -3.2317772872314546e-07,
          1.5317710356546207e-07, 1.750323486509663e-06, -3.5626344956847156e-07, -1.0056757252946055e-05,
          2.472619424917594e-06, 6.255137886924601e-05, -5.257961482619349e-05, -0.0003899164037445947,
          0.0009443451572083781, 0.0012646959327181015, -0.011885257458347268, 0.03415401367075241,
          -0.059636831707676405, 0.06482257935140862, -0.023781147176725147, -0.06781055306229078);
    }
    const Value rise = hn::MulAdd(slope, t, M::splat(is_single ? 2.90796507e-08 : 2.165385441968345e-17));
    const Value square = M::mul(x, x);
    const Power bell = power_of_e(M::neg(square), hn::NegMulAdd(x, x, square));
    // The dividend is `level + more`, and the divisor `x + 1/2`. Neither sum is rounded.
    const Value fit = M::add(level, rise);
    const Value more = hn::MulAdd(fit, bell.rest, hn::MulAdd(fit, bell.excess, rise));
    const Value divisor = M::add(x, M::splat(0.5));
    const Value inverse = hn::Div(M::splat(1), divisor);
    const Value rough = M::mul(M::add(level, more), inverse);
    const Value left = hn::NegMulAdd(rough, M::sub(M::splat(0.5), M::sub(divisor, x)),
                                     M::add(hn::NegMulAdd(rough, divisor, level), more));
    // In two factors, since the result may be subnormal.
    const Value large =
        M::mul(hn::MulAdd(left, inverse, rough), two_to_the(M::add(bell.power, M::splat(90))));
    return hn::IfThenZeroElse(vanishes, M::mul(large, M::splat(0x1p-90)));
  }
};
