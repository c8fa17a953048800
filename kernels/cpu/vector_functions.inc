// The rest of ScalarMath's vocabulary for whole vectors: division, rounding, and functions from SLEEF.
// Included once for each Highway target, after vector_math.inc.

#undef OPYARD_SLEEF
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
template <class T>
using VectorFunctions = VectorMath<T>;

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

template <class T>
struct VectorFunctions : VectorMath<T> {
  using M = VectorMath<T>;
  using Value = typename M::Value;
  using Single = ScalarMath<T>;

  static Value div(Value a, Value b) {
    if constexpr (M::is_float) {
      return hn::Div(a, b);
    } else {
      return each_lane<T, Single::div>(a, b);
    }
  }
  static Value fmod(Value a, Value b) {
    if constexpr (M::is_float) {
      // SLEEF's holds only while the quotient is finite.
      const auto huge = M::less(M::mul(M::abs(b), M::splat(0x1p60)), M::abs(a));
      const Value rest = sleef_fmod<T>(a, b);
      return M::any(huge) ? M::select(huge, each_lane<T, Single::fmod>(a, b), rest) : rest;
    } else {
      return each_lane<T, Single::fmod>(a, b);
    }
  }
  static Value pow(Value a, Value b) {
    if constexpr (M::is_float) {
      return sleef_pow<T>(a, b);
    } else {
      return each_lane<T, Single::pow>(a, b);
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
  static Value atan2(Value y, Value x) { return sleef_atan2<T>(y, x); }
  static Value copysign(Value x, Value sign) { return hn::CopySign(x, sign); }
  static Value hypot(Value a, Value b) { return sleef_hypot<T>(a, b); }
  static Value nextafter(Value x, Value target) { return sleef_nextafter<T>(x, target); }
  static Value expm1(Value x) { return sleef_expm1<T>(x); }
  static Value log(Value x) { return sleef_log<T>(x); }

  static Value erf(Value x) {
    if constexpr (std::same_as<T, float>) {
      return FloatFunctions::erf(x);
    } else {
      return sleef_erf<T>(x);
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
  static Value log1p(Value x) { return beyond<Single::log1p>(0x1p60, x, sleef_log1p<T>(x)); }
  static Value cosh(Value x) { return beyond<Single::cosh>(88, x, sleef_cosh<T>(x)); }
  static Value sinh(Value x) { return beyond<Single::sinh>(88, x, sleef_sinh<T>(x)); }

 private:
  /// `result`, but from `function` wherever the magnitude of `x` exceeds `limit`.
  template <T (*function)(T)>
  static Value beyond(double limit, Value x, Value result) {
    const auto huge = M::less(M::splat(limit), M::abs(x));
    return M::any(huge) ? M::select(huge, each_lane<T, function>(x), result) : result;
  }
};
#endif
