// How a sample moves with a parameter if it keeps its quantile: minus the derivative of the distribution
// function for that parameter, over the density. The series and continued fractions of the incomplete gamma
// and beta functions are differentiated term by term.

#include <cmath>
#include <limits>
#include <utility>

#include <opyard/kernel/map_elements.h>

#include "kernels/cpu/staging.h"
#include "kernels/plans/distributions.h"

namespace opyard::kernels::cpu {
namespace {

/// A number with its derivative.
struct Dual {
  double value;
  double slope = 0;

  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator+(Dual a, double b) { return {a.value + b, a.slope}; }
  friend Dual operator*(Dual a, Dual b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
  friend Dual operator*(Dual a, double b) { return {a.value * b, a.slope * b}; }
};

/// It bounds the time that one element takes. Parameters up to 1e9 need fewer.
constexpr int most_slope_terms = 20000;

/// `log(x) - digamma(a)`, for a positive `a`.
double log_less_digamma(double x, double a) {
  // The reciprocals that bring `a` into the range of the asymptotic series, as one fraction.
  double above = 0;
  double below = 1;
  for (int i = a < 8 ? 0 : 8; i < 8; ++i) {
    above = above * a + below;
    below *= a;
    a += 1;
  }
  const double reciprocal = 1 / a;
  const double r = reciprocal * reciprocal;
  const double tail = 1.0 / 240 - r * (1.0 / 132 - r * (691.0 / 32760 - r * (1.0 / 12)));
  const double series = r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r * tail)));
  return std::log(x * reciprocal) + reciprocal / 2 + series + above / below;
}

/// `k * weight` plus the derivative of `k`, which is the continued fraction `1 / (first + a1 / (b1 + ...))`.
/// `terms(n)` gives `an` and `bn`.
template <class Terms>
double fraction_slope(Dual first, double weight, double tolerance, const Terms& terms) {
  // The numerators and denominators of the last two convergents.
  Dual top[] = {{0}, {1}};
  Dual bottom[] = {{1}, first};
  double last = std::numeric_limits<double>::infinity();
  for (int n = 1; n < most_slope_terms; n += 2) {
#pragma GCC unroll 2
    for (int i = 0; i < 2; ++i) {
      const auto [a, b] = terms(n + i);
      top[i] = b * top[1 - i] + a * top[i];
      bottom[i] = b * bottom[1 - i] + a * bottom[i];
    }
    const double scale = 1 / bottom[1].value;
#pragma GCC unroll 2
    for (int i = 0; i < 2; ++i) {
      top[i] = top[i] * scale;
      bottom[i] = bottom[i] * scale;
    }
    const double slope = top[1].value * (weight - bottom[1].slope) + top[1].slope;
    if (!(std::abs(slope - last) > tolerance * std::abs(slope))) return slope;
    last = slope;
  }
  return last;
}

double gamma_slope(double shape, double x, double tolerance) {
  if (!(shape > 0 && x >= 0)) return std::numeric_limits<double>::quiet_NaN();
  if (x == 0) return 0;
  if (shape > (tolerance > 1e-10 ? 1e4 : 1e6)) {
    // The first terms of Temme's expansion.
    const double excess = (x - shape) / shape;
    const double logarithm = excess > -0.5 ? std::log1p(excess) : std::log(x / shape);
    return (excess == 0 ? 1 : x / shape * logarithm / excess) * (1 + 1 / (6 * shape));
  }
  // The series is quicker, but its terms cancel in the upper tail.
  if (x > shape + 1 && x > (tolerance > 1e-10 ? 8 : 4)) {
    const Dual first{x + 1 - shape, -1};
    return x * fraction_slope(first, log_less_digamma(x, shape), tolerance,
                              [&](double n) { return std::pair(Dual{n * (shape - n), n}, first + 2 * n); });
  }
  double weight = -log_less_digamma(x, shape + 1);
  double term = 1;
  double total = weight;
  for (int n = 1; n < most_slope_terms; ++n) {
    const double reciprocal = 1 / (shape + n);
    term *= x * reciprocal;
    weight += reciprocal;
    total += term * weight;
    if (term * (1 + std::abs(weight)) < tolerance * std::abs(total)) break;
  }
  return x * total / shape;
}

/// The incomplete beta function of `x` is `x^a * (1 - x)^b / B(a, b)` times this fraction.
double beta_fraction_slope(Dual a, Dual b, double x, double weight, double tolerance) {
  return fraction_slope(a, weight, tolerance, [&](int n) {
    const int m = n / 2;
    const Dual above = n % 2 == 1 ? (a + m) * (a + b + m) * -x : (b + -m) * (m * x);
    return std::pair(above, a + n);
  });
}

double dirichlet_slope(double x, double a, double total, double tolerance) {
  const double b = total - a;
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1)) return std::numeric_limits<double>::quiet_NaN();
  if (x == 0) return 0;
  const double weight = log_less_digamma(x, a) - log_less_digamma(1, total);
  if (x < (a + 1) / (total + 2)) return -x * beta_fraction_slope({a, 1}, {b}, x, weight, tolerance);
  return x * beta_fraction_slope({b}, {a, 1}, 1 - x, weight, tolerance);
}

template <class T>
constexpr double slope_tolerance = std::same_as<T, double> ? 1e-15 : 3e-7;

}  // namespace

void run(const GammaSlopePlan& /*plan*/, const Tensor& self, const Tensor& output, const Tensor& out) {
  const ScalarType dtype = computed_dtype(out.dtype());
  const Tensor slopes = staged_result(out, dtype);
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    map_elements<T, T, T>(slopes, {staged_input(self, dtype), staged_input(output, dtype)},
                          [](T shape, T x) { return gamma_slope(shape, x, slope_tolerance<T>); });
  });
  unstage(out, slopes);
}

void run(const DirichletSlopePlan& /*plan*/, const Tensor& x, const Tensor& alpha, const Tensor& total,
         const Tensor& out) {
  const ScalarType dtype = computed_dtype(out.dtype());
  const Tensor slopes = staged_result(out, dtype);
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    map_elements<T, T, T, T>(
        slopes, {staged_input(x, dtype), staged_input(alpha, dtype), staged_input(total, dtype)},
        [](T sample, T a, T sum) { return dirichlet_slope(sample, a, sum, slope_tolerance<T>); });
  });
  unstage(out, slopes);
}

}  // namespace opyard::kernels::cpu
