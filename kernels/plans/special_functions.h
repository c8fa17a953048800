#pragma once

// The special functions that branch and loop, for one double. Every loop has a bound that does not depend on
// the arguments, and `epsilon` is the relative size of a term that may be dropped. They are not inlined, so
// that the kernels of all dtypes share one copy.

#include <cmath>
#include <limits>
#include <numbers>

#include <opyard/kernel/element.h>

namespace opyard::kernels::special {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double pi = std::numbers::pi;

/// The highest power comes first.
template <class... Lower>
OPYARD_HOST_DEVICE inline double polynomial(double x, double highest, Lower... lower) {
  ((highest = highest * x + lower), ...);
  return highest;
}

// These two reflect a negative argument, step up to 10 or beyond, and take the asymptotic series there.

[[gnu::noinline]] OPYARD_HOST_DEVICE inline double digamma(double x) {
  if (x == 0) return std::copysign(infinity, -x);
  double sum = 0;
  if (x < 0) {
    const double rest = x - std::rint(x);
    if (rest == 0) return not_a_number;
    sum = -pi / std::tan(pi * rest);
    x = 1 - x;
  }
  if (x < 10) {
    // The sum of the reciprocals of `x` to `x + 9`, in pairs from both ends.
    const double u = x * (x + 9);
    const double outer = u * (u + 8);
    const double inner = (u + 14) * (u + 18);
    sum -= (2 * x + 9) * (((2 * u + 8) * inner + (2 * u + 32) * outer) / (outer * inner) + 1 / (u + 20));
    x += 10;
  }
  const double r = 1 / x;
  const double z = r * r;
  return sum + std::log(x) - r / 2 -
         z * polynomial(z, 1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12);
}

[[gnu::noinline]] OPYARD_HOST_DEVICE inline double trigamma(double x, double epsilon) {
  double reflection = 0;
  const bool is_negative = x < 0;
  if (is_negative) {
    const double angle = pi * (x - std::rint(x));
    const double ratio = pi / (epsilon > 1e-12 ? std::sin(static_cast<float>(angle)) : std::sin(angle));
    reflection = ratio * ratio;
    x = 1 - x;
  }
  double sum = 0;
  if (x < 10) {
    // Two squares share a division.
    for (int k = 0; k < 10; k += 2) {
      const double a = (x + k) * (x + k);
      const double b = (x + k + 1) * (x + k + 1);
      sum += (a + b) / (a * b);
    }
    x += 10;
  }
  const double r = 1 / x;
  const double series = polynomial(r * r, -3617.0 / 510, 7.0 / 6, -691.0 / 2730, 5.0 / 66, -1.0 / 30,
                                   1.0 / 42, -1.0 / 30, 1.0 / 6);
  sum += r * polynomial(r, series, 0.5, 1.0);
  return is_negative ? reflection - sum : sum;
}

/// `pow(q, -s)`, by multiplication if `s` is a small whole number.
OPYARD_HOST_DEVICE inline double inverse_power(double q, double s) {
  if (!(s <= 8) || s != static_cast<int>(s)) return std::pow(q, -s);
  const double r = 1 / q;
  double power = r;
  for (int i = 1; i < static_cast<int>(s); ++i) power *= r;
  return power;
}

/// Hurwitz's zeta function of `s > 1` and `q > 0`: terms until they vanish or Euler and Maclaurin's formula
/// gives the rest.
[[gnu::noinline]] OPYARD_HOST_DEVICE inline double positive_zeta(double s, double q, double epsilon) {
  const double start = epsilon > 1e-12 ? (s + 9) / 2 : s + 9;
  double sum = 0;
  for (int k = 0; k < 100 && q < start; ++k) {
    const double term = inverse_power(q, s);
    sum += term;
    if (s > 4 && !(term > sum * epsilon)) return sum;
    q += 1;
  }
  const double power = inverse_power(q, s);
  // The integral alone is left, if the terms underflow.
  if (power < 1e-290) return sum + std::pow(q, 1 - s) * (1 / (s - 1) + 0.5 / q);
  // The Bernoulli numbers B(2k), over (2k)!.
  constexpr double weights[] = {8.3333333333333333e-2,  -1.3888888888888889e-3,  3.3068783068783069e-5,
                                -8.2671957671957672e-7, 2.0876756987868099e-8,   -5.2841901386874932e-10,
                                1.3382536530684679e-11, -3.3896802963225829e-13, 8.5860620562778446e-15};
  const double r = 1 / q;
  double rising = s * r;
  double rest = q / (s - 1) + 0.5;
  for (int k = 0; k < 9; ++k) {
    rest += weights[k] * rising;
    rising *= ((s + 2 * k + 1) * r) * ((s + 2 * k + 2) * r);
  }
  return sum + power * rest;
}

/// The sum of `pow(q + k, -s)` over `k` from 0. A negative `q` needs a whole `s`.
OPYARD_HOST_DEVICE inline double zeta(double s, double q, double epsilon) {
  if (s == 1) return infinity;
  if (s < 1) return not_a_number;
  if (q <= 0 && q == std::floor(q)) return infinity;
  if (std::isnan(s) || !std::isfinite(q) || (s == infinity && q > 1)) return not_a_number;
  if (q > 0) return positive_zeta(s, q, epsilon);
  if (s != std::floor(s)) return not_a_number;
  // The negative terms are the difference of two series.
  const double sign = std::fmod(s, 2.0) == 1 ? -1 : 1;
  if (s == infinity) return infinity;
  return positive_zeta(s, q - std::floor(q), epsilon) + sign * positive_zeta(s, std::ceil(q) - q, epsilon) -
         sign * positive_zeta(s, 1 - q, epsilon);
}

/// `n` is a whole number from 0 to 170.
[[gnu::noinline]] OPYARD_HOST_DEVICE inline double polygamma(double n, double x, double epsilon) {
  if (n == 0) return digamma(x);
  if (n == 1) return trigamma(x, epsilon);
  double factor = 1;
  for (int k = 2; k <= static_cast<int>(n); ++k) factor *= -k;
  return factor * zeta(n + 1, x, epsilon);
}

/// `x / a - 1 - log(x / a)`
OPYARD_HOST_DEVICE inline double log_deficit(double a, double x) {
  const double excess = (x - a) / a;
  return excess - (std::fabs(excess) < 0.5 ? std::log1p(excess) : std::log(x / a));
}

/// `pow(x, a) * exp(-x) / tgamma(a + 1)`. With Stirling's series, the large terms cancel before they are
/// rounded.
OPYARD_HOST_DEVICE inline double poisson_weight(double a, double x, double epsilon) {
  double product = 1;
  double shifted = a;
  const double start = epsilon > 1e-12 ? 4 : 12;
  while (shifted < start) {
    shifted += 1;
    product *= shifted;
  }
  const double r = 1 / shifted;
  const double correction =
      r * polynomial(r * r, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12);
  const double exponent =
      shifted == a ? -a * log_deficit(a, x) : a * std::log(x) - x + shifted * (1 - std::log(shifted));
  return product * std::exp(exponent - correction) * std::sqrt(r / (2 * pi));
}

/// The upper incomplete gamma function for `a < 0.01` and `x < a + 1`, where 1 less the lower one cancels.
OPYARD_HOST_DEVICE inline double gamma_tail_near_zero(double a, double x) {
  // The series of `lgamma(1 + a)`.
  const double log_gamma =
      a * polynomial(a, 0.12550966952474304, -0.14404989676884612, 0.16955717699740819, -0.20738555102867399,
                     0.27058080842778455, -0.40068563438653143, 0.82246703342411322, -std::numbers::egamma);
  const double exponent = a * std::log(x) - log_gamma;
  double term = 1;
  double sum = 0;
  for (int n = 1; n < 20; ++n) {
    term *= -x / n;
    sum += term / (a + n);
  }
  return -std::expm1(exponent) - std::exp(exponent) * a * sum;
}

/// Temme's uniform expansion, for a large `a` and an `x` near it, where the others take many steps.
OPYARD_HOST_DEVICE inline double gamma_near_peak(double a, double x, bool is_upper) {
  const double deficit = std::fmax(log_deficit(a, x), 0.0);
  const double eta = std::copysign(std::sqrt(2 * deficit), x - a);
  const double series = polynomial(
      1 / a, polynomial(eta, -139.0 / 51840, 25.0 / 6048),
      polynomial(eta, -77.0 / 77760, 1.0 / 378, -1.0 / 288, -1.0 / 540),
      polynomial(eta, 1.0 / 25515, -139.0 / 777600, 1.0 / 2835, 1.0 / 864, -2.0 / 135, 1.0 / 12, -1.0 / 3));
  const double sign = is_upper ? 1 : -1;
  return std::erfc(sign * eta * std::sqrt(a / 2)) / 2 +
         sign * std::exp(-a * deficit) * series / std::sqrt(2 * pi * a);
}

/// The regularised incomplete gamma function: the share of the integral that is below `x`, or else above it.
[[gnu::noinline]] OPYARD_HOST_DEVICE inline double incomplete_gamma(double a, double x, bool is_upper,
                                                                    double epsilon) {
  const bool is_all_below = a == 0 || x == infinity;
  const bool is_all_above = x == 0 || a == infinity;
  if (!(a >= 0 && x >= 0) || (is_all_below && is_all_above)) return not_a_number;
  if (is_all_below || is_all_above) return is_all_above == is_upper ? 1 : 0;
  if (a > 1e4 && std::fabs(x - a) < a / 10) return gamma_near_peak(a, x, is_upper);
  if (is_upper && a < 0.01 && x < a + 1) return gamma_tail_near_zero(a, x);

  constexpr int most_steps = 2000;
  const double weight = poisson_weight(a, x, epsilon);
  if (x < a + 1) {
    double term = 1;
    double sum = 1;
    for (int n = 1; n < most_steps && term > sum * epsilon; ++n) {
      term *= x / (a + n);
      sum += term;
    }
    return is_upper ? 1 - weight * sum : weight * sum;
  }
  // Legendre's continued fraction, as the series of the differences of its convergents.
  double denominator = x + 1 - a;
  double ratio = 1 / denominator;
  double term = ratio;
  double sum = ratio;
  for (int n = 1; n < most_steps && std::fabs(term) > sum * epsilon; ++n) {
    const double carried = n * ((a - n) * ratio);
    denominator += 2;
    ratio = 1 / (denominator + carried);
    term *= -carried * ratio;
    sum += term;
  }
  return is_upper ? weight * (a * sum) : 1 - weight * (a * sum);
}

}  // namespace opyard::kernels::special
