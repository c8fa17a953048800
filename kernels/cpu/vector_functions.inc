// The rest of ScalarMath's vocabulary for whole vectors: division, rounding, and mathematical functions.
// Included once for each Highway target, after vector_math.inc.

/// Returns opyard's own function of lanes of `T`, if it has one on this target, and otherwise `from_library`.
#define OPYARD_RETURN_OWN_OR(from_library, T, call)  \
  if constexpr (requires { OwnFunctions<T>::call; }) { \
    return OwnFunctions<T>::call;                      \
  } else {                                             \
    return from_library;                               \
  }

#undef OPYARD_SLEEF
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
template <class T>
using VectorFunctions = VectorMath<T>;

template <class T>
struct OwnFunctions {};

#define OPYARD_SLEEF(name, ulp, ...) \
  template <class T>                 \
  T sleef_##name(T x) {              \
    return std::name(x);             \
  }
#else

/// Applies a function of single elements to each lane, where no instruction or library does better.
template <class T, T (*function)(T), class V>
HWY_NOINLINE V each_lane(V x) {
  T lanes[max_vector_bytes / sizeof(T)];
  VectorMath<T>::store(lanes, x);
  for (std::int64_t i = 0; i < VectorMath<T>::lanes(); ++i) lanes[i] = function(lanes[i]);
  return VectorMath<T>::load(lanes);
}

template <class T, T (*function)(T, T), class V>
HWY_NOINLINE V each_lane(V a, V b) {
  T lanes[2][max_vector_bytes / sizeof(T)];
  VectorMath<T>::store(lanes[0], a);
  VectorMath<T>::store(lanes[1], b);
  for (std::int64_t i = 0; i < VectorMath<T>::lanes(); ++i) lanes[0][i] = function(lanes[0][i], lanes[1][i]);
  return VectorMath<T>::load(lanes[0]);
}

// sleef.h declares only what the command line's instruction set can call, so the functions are declared here.
// Highway gives better targets lower numbers, so each branch also serves those that later versions add.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define OPYARD_SLEEF(name, ulp, ...) \
  OPYARD_SLEEF_AS(name, Sleef_##name##f16_##ulp##avx512f, Sleef_##name##d8_##ulp##avx512f, __VA_ARGS__)
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
#define OPYARD_SLEEF(name, ulp, ...) \
  OPYARD_SLEEF_AS(name, Sleef_##name##f8_##ulp##avx2, Sleef_##name##d4_##ulp##avx2, __VA_ARGS__)
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
#define OPYARD_SLEEF(name, ulp, ...) \
  OPYARD_SLEEF_AS(name, Sleef_##name##f4_##ulp##sse4, Sleef_##name##d2_##ulp##sse4, __VA_ARGS__)
#elif HWY_ARCH_X86
#define OPYARD_SLEEF(name, ulp, ...) \
  OPYARD_SLEEF_AS(name, Sleef_##name##f4_##ulp##sse2, Sleef_##name##d2_##ulp##sse2, __VA_ARGS__)
#else
#define OPYARD_SLEEF(name, ulp, ...)        \
  template <class T, class... Lanes>        \
  T scalar_##name(Lanes... x) {             \
    return std::name(x...);                 \
  }                                         \
  template <class T, class... V>            \
  auto sleef_##name(V... x) {               \
    return each_lane<T, scalar_##name<T, std::conditional_t<true, T, V>...>>(x...); \
  }
#endif

#define OPYARD_SLEEF_AS(name, on_floats, on_doubles, parameters) \
  extern "C" OPYARD_RAW(float) on_floats(parameters(float));     \
  extern "C" OPYARD_RAW(double) on_doubles(parameters(double));  \
  template <class T, class... V>                                 \
  typename VectorMath<T>::Value sleef_##name(V... x) {           \
    if constexpr (std::same_as<T, float>) {                      \
      return {on_floats(x.raw...)};                              \
    } else {                                                     \
      return {on_doubles(x.raw...)};                             \
    }                                                            \
  }
#define OPYARD_RAW(T) decltype(VectorMath<T>::Value::raw)
#define OPYARD_TWO_RAW(T) OPYARD_RAW(T), OPYARD_RAW(T)

// u10 is an error of at most one unit in the last place. fmod is exact.
OPYARD_SLEEF(acosh, u10, OPYARD_RAW)
OPYARD_SLEEF(asinh, u10, OPYARD_RAW)
OPYARD_SLEEF(cosh, u10, OPYARD_RAW)
OPYARD_SLEEF(erf, u10, OPYARD_RAW)
OPYARD_SLEEF(exp, u10, OPYARD_RAW)
OPYARD_SLEEF(expm1, u10, OPYARD_RAW)
OPYARD_SLEEF(log, u10, OPYARD_RAW)
OPYARD_SLEEF(log1p, u10, OPYARD_RAW)
OPYARD_SLEEF(sinh, u10, OPYARD_RAW)
OPYARD_SLEEF(tanh, u10, OPYARD_RAW)
OPYARD_SLEEF(atan2, u10, OPYARD_TWO_RAW)
OPYARD_SLEEF(pow, u10, OPYARD_TWO_RAW)
OPYARD_SLEEF(fmod, , OPYARD_TWO_RAW)
OPYARD_SLEEF(hypot, u05, OPYARD_TWO_RAW)
OPYARD_SLEEF(nextafter, , OPYARD_TWO_RAW)

#include "kernels/cpu/float_functions.inc"

/// The functions of `T` that replace SLEEF's. All rely on fused multiply-adds.
template <class T>
struct OwnFunctions {};

#if HWY_NATIVE_FMA
#include "kernels/cpu/elementary_functions.inc"
// Second, since it builds on ElementaryFunctions.
#include "kernels/cpu/doubled_functions.inc"

template <>
struct OwnFunctions<double> : ElementaryFunctions<double> {};
template <>
struct OwnFunctions<float> : ElementaryFunctions<float>, DoubledFunctions {
  using ElementaryFunctions<float>::erfc;
  using ElementaryFunctions<float>::expm1;
  using ElementaryFunctions<float>::log;
  using ElementaryFunctions<float>::log10;
  using ElementaryFunctions<float>::log1p;
  using ElementaryFunctions<float>::log2;
};
#endif

template <class T>
struct VectorFunctions : VectorMath<T> {
  using M = VectorMath<T>;
  using Value = typename M::Value;
  using Single = ScalarMath<T>;

  static Value div(Value a, Value b) {
    if constexpr (M::is_float) {
      return hn::Div(a, b);
    } else {
      return quotient(a, b);
    }
  }
  static Value fmod(Value a, Value b) {
    if constexpr (M::is_float) {
      if constexpr (HWY_NATIVE_FMA) {
        // A quotient whose whole part is exact may only be rounded up to the next, and leaves an exact rest.
        const Value divisor = M::abs(b);
        const Value ratio = hn::Div(M::abs(a), divisor);
        const auto is_short = M::less(ratio, M::splat(1 / std::numeric_limits<T>::epsilon()));
        if (HWY_LIKELY(hn::AllTrue(typename M::Tag(), hn::AndNot(M::is_inf(b), is_short)))) {
          const Value rest = hn::NegMulAdd(hn::Trunc(ratio), divisor, M::abs(a));
          return hn::CopySign(M::select(M::less(rest, M::zero()), M::add(rest, divisor), rest), a);
        }
      }
      return any_fmod(a, b);
    } else {
      return M::sub(a, M::mul(quotient(a, b), b));
    }
  }
  static Value pow(Value a, Value b) {
    if constexpr (M::is_float) {
      OPYARD_RETURN_OWN_OR(sleef_pow<T>(a, b), T, pow(a, b))
    } else {
      return whole_power(a, b);
    }
  }

  /// SSE2 has no instruction that rounds, and Highway's stand-ins lose the sign of a zero.
  static Value with_sign_of([[maybe_unused]] Value x, Value rounded) {
    if constexpr (HWY_ARCH_X86 && HWY_TARGET > HWY_SSE4) return hn::CopySign(rounded, x);
    return rounded;
  }
  static Value ceil(Value x) {
    if constexpr (M::is_float) return with_sign_of(x, hn::Ceil(x));
    return x;
  }
  static Value floor(Value x) {
    if constexpr (M::is_float) return with_sign_of(x, hn::Floor(x));
    return x;
  }
  static Value round(Value x) {
    if constexpr (M::is_float) return with_sign_of(x, hn::Round(x));
    return x;
  }
  static Value trunc(Value x) {
    if constexpr (M::is_float) return with_sign_of(x, hn::Trunc(x));
    return x;
  }

  static Value sqrt(Value x) { return hn::Sqrt(x); }
  static Value atan2(Value y, Value x) { OPYARD_RETURN_OWN_OR(sleef_atan2<T>(y, x), T, atan2(y, x)) }
  static Value copysign(Value x, Value sign) { return hn::CopySign(x, sign); }
  static Value hypot(Value a, Value b) { OPYARD_RETURN_OWN_OR(sleef_hypot<T>(a, b), T, hypot(a, b)) }
  static Value nextafter(Value x, Value target) { return sleef_nextafter<T>(x, target); }
  static Value expm1(Value x) { OPYARD_RETURN_OWN_OR(sleef_expm1<T>(x), T, expm1(x)) }
  static Value log(Value x) { OPYARD_RETURN_OWN_OR(sleef_log<T>(x), T, log(x)) }

  static Value erf(Value x) {
    if constexpr (std::same_as<T, float>) {
      return FloatFunctions::erf(x);
    } else {
      OPYARD_RETURN_OWN_OR(sleef_erf<T>(x), T, erf(x))
    }
  }
  static Value exp(Value x) {
    if constexpr (std::same_as<T, float>) {
      return FloatFunctions::exp(x);
    } else {
      return sleef_exp<T>(x);
    }
  }
  static Value tanh(Value x) {
    if constexpr (std::same_as<T, float>) {
      return FloatFunctions::tanh(x);
    } else {
      return sleef_tanh<T>(x);
    }
  }

  static Value normal_cdf(Value x) {
    if constexpr (std::same_as<T, float>) {
      return FloatFunctions::normal_cdf(x);
    } else {
      return M::mul(M::splat(0.5), M::add(M::splat(1), erf(M::mul(x, M::splat(std::numbers::sqrt2 / 2)))));
    }
  }

  // SLEEF's overflow on their way to some finite results.
  static Value acosh(Value x) { return beyond<Single::acosh>(0x1p60, x, sleef_acosh<T>(x)); }
  static Value asinh(Value x) { return beyond<Single::asinh>(0x1p60, x, sleef_asinh<T>(x)); }
  static Value log1p(Value x) {
    OPYARD_RETURN_OWN_OR(beyond<Single::log1p>(0x1p60, x, sleef_log1p<T>(x)), T, log1p(x))
  }
  static Value cosh(Value x) {
    OPYARD_RETURN_OWN_OR(beyond<Single::cosh>(88, x, sleef_cosh<T>(x)), T, cosh(x))
  }
  static Value sinh(Value x) {
    OPYARD_RETURN_OWN_OR(beyond<Single::sinh>(88, x, sleef_sinh<T>(x)), T, sinh(x))
  }

 private:
  static HWY_NOINLINE Value any_fmod(Value a, Value b) {
    // SLEEF's holds only while the quotient is finite.
    const auto huge = M::both(M::nonzero(b), M::less(M::mul(M::abs(b), M::splat(0x1p60)), M::abs(a)));
    const Value rest = sleef_fmod<T>(a, b);
    return M::any(huge) ? M::select(huge, each_lane<T, Single::fmod>(a, b), rest) : rest;
  }

  /// No CPU divides vectors of integers, but floats with more bits than they have give the same quotient.
  [[gnu::const]] static HWY_NOINLINE Value quotient(Value a, Value b) {
    const auto is_zero = M::equal(b, M::zero());
    const auto multiplies = std::is_signed_v<T> ? M::either(is_zero, M::equal(b, M::splat(-1))) : is_zero;
    const Value divisor = M::select(multiplies, M::splat(1), b);
    if constexpr (sizeof(T) == 8) {
      if (M::any(M::nonzero(hn::ShiftRight<50>(M::bit_or(M::abs(a), M::abs(b))))))
        return each_lane<T, Single::div>(a, b);
      // A sum with this number has the other term in its lowest bits.
      const hn::RebindToFloat<typename M::Tag> reals;
      const auto rounder = hn::Set(reals, 0x1.8p52);
      const Value bits = hn::BitCast(typename M::Tag(), rounder);
      const auto real = hn::Div(hn::Sub(hn::BitCast(reals, M::add(a, bits)), rounder),
                                hn::Sub(hn::BitCast(reals, M::add(divisor, bits)), rounder));
      const Value whole = M::sub(hn::BitCast(typename M::Tag(), hn::Add(hn::Trunc(real), rounder)), bits);
      return M::select(is_zero, M::zero(), M::select(multiplies, M::neg(a), whole));
    } else {
      using Real = std::conditional_t<sizeof(T) == 4, double, float>;
      constexpr std::size_t count = hn::MaxLanes(typename M::Tag());
      T lanes[2][count] = {};
      M::store(lanes[0], a);
      M::store(lanes[1], divisor);
      for (std::size_t i = 0; i < count; ++i)
        lanes[0][i] = static_cast<T>(static_cast<Real>(lanes[0][i]) / static_cast<Real>(lanes[1][i]));
      return M::select(multiplies, M::mul(a, b), M::load(lanes[0]));
    }
  }

  static Value whole_power(Value base, Value exponent) {
    const Value one = M::splat(1);
    const auto is_negative = M::less(exponent, M::zero());
    Value power = M::select(M::both(is_negative, M::invert(M::equal(M::abs(base), one))), M::zero(), one);
    Value bits = M::select(is_negative, M::bit_and(exponent, one), exponent);
    for (; M::any(M::nonzero(bits)); bits = hn::ShiftRight<1>(bits), base = M::mul(base, base))
      power = M::select(hn::TestBit(bits, one), M::mul(power, base), power);
    return power;
  }

  /// `result`, but from `function` wherever the magnitude of `x` exceeds `limit`.
  template <T (*function)(T)>
  static Value beyond(double limit, Value x, Value result) {
    const auto huge = M::less(M::splat(limit), M::abs(x));
    return M::any(huge) ? M::select(huge, each_lane<T, function>(x), result) : result;
  }
};
#endif
