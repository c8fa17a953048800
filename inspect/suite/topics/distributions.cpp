#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <opyard/ops/random.h>

#include "inspect/suite/suite.h"

namespace opyard::suite::distributions_topic {
namespace {

using enum ScalarType;

using Cdf = std::function<double(double)>;

constexpr std::int64_t sample_count = 100000;

Numbers samples_of(Suite& suite, const Call& call) { return elements(suite.run(call)[0]); }

Tensor repeated(double value, ScalarType dtype = Float32) {
  return tensor_of({value}, {sample_count}, dtype);
}

/// At points in the bulk and far into both tails, the number of samples up to there must be within five
/// deviations of what `cdf` says.
void check_law(Suite& suite, const Call& call, const Cdf& cdf) {
  Numbers x = samples_of(suite, call);
  std::ranges::sort(x);
  const auto count = static_cast<double>(x.size());
  bool fits = true;
  for (const double share : {3e-4, 3e-3, 0.03, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.97, 0.997, 0.9997}) {
    const double point = x[static_cast<std::size_t>(share * count)];
    const auto found = static_cast<double>(std::ranges::upper_bound(x, point) - x.begin());
    const double p = std::min(cdf(point), 1.0);
    fits = fits && std::abs(found - p * count) < 5 * std::sqrt(count * p * (1 - p)) + 1;
  }
  suite.expect(fits, call.overload + " follows its law, with the median " + std::to_string(x[x.size() / 2]));
}

double normal_law(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// That of counts whose probabilities have these logarithms.
Cdf counting_law(const Cdf& log_probability) {
  return [=](double last) {
    double total = 0;
    for (int k = 0; k <= last; ++k) total += std::exp(log_probability(k));
    return total;
  };
}

double log_factorial(double n) { return std::lgamma(n + 1); }  // NOLINT(concurrency-mt-unsafe): one thread.

double gamma_law(double shape, double x) {
  return counting_law([=](double k) { return (shape + k) * std::log(x) - x - log_factorial(shape + k); })(
      600);
}

void check_quantile_laws(Suite& suite, ScalarType dtype) {
  const Tensor x = repeated(0, dtype);
  check_law(suite, {"exponential_", {x, 4.0}}, [](double v) { return -std::expm1(-4 * v); });
  check_law(suite, {"cauchy_", {x, 1.0, 2.0}},
            [](double v) { return std::atan((v - 1) / 2) / std::numbers::pi + 0.5; });
  check_law(suite, {"log_normal_", {x}}, [](double v) { return normal_law((std::log(v) - 1) / 2); });
  check_law(suite, {"geometric_", {x, 0.125}}, [](double v) { return 1 - std::pow(0.875, v); });
  const Cdf shifted = [](double v) { return normal_law((v - 3) / 2); };
  check_law(suite, {"normal.Tensor_Tensor", {tensor_of({3}, {1}, dtype), repeated(2, dtype)}}, shifted);
  check_law(suite, {"normal.Tensor_float", {repeated(3, dtype), 2.0}}, shifted);
  check_law(suite, {"normal.float_Tensor", {3.0, repeated(2, dtype)}}, shifted);
  check_law(suite, {"normal.float_float", {3.0, 2.0, Shape{sample_count}}}, shifted);
  const Cdf coin = [](double v) { return v < 1 ? 0.875 : 1; };
  check_law(suite, {"bernoulli", {repeated(0.125, dtype)}}, coin);
  check_law(suite, {"bernoulli.p", {x, 0.125}}, coin);
  check_law(suite, {"bernoulli_.Tensor", {x, tensor_of({0.125}, {1})}}, coin);
}

void check_rejection_laws(Suite& suite) {
  for (const double mean : {0.25, 9.5, 10.0, 17.0, 1000.0}) {
    check_law(suite, {"poisson", {repeated(mean)}},
              counting_law([=](double k) { return k * std::log(mean) - mean - log_factorial(k); }));
  }
  check_law(suite, {"poisson", {repeated(1e18, Float64)}},
            [](double v) { return normal_law((v - 1e18) / 1e9); });
  for (const auto& pair : {std::pair(7.0, 0.25), {20.0, 0.5}, {60.0, 0.875}, {5000.0, 0.625}}) {
    const double n = pair.first;
    const double p = pair.second;
    check_law(suite, {"binomial", {repeated(n), repeated(p)}}, counting_law([=](double k) {
                return log_factorial(n) - log_factorial(k) - log_factorial(n - k) + k * std::log(p) +
                       (n - k) * std::log1p(-p);
              }));
  }
  for (const double shape : {0.125, 1.0, 2.5, 100.0})
    check_law(suite, {"_standard_gamma", {repeated(shape)}}, [=](double v) { return gamma_law(shape, v); });
  // Each share of these two has the arcsine law.
  check_law(suite, {"_sample_dirichlet", {tensor_of({0.5}, {sample_count / 2, 2}, Float64)}},
            [](double v) { return 2 * std::asin(std::sqrt(v)) / std::numbers::pi; });
  suite.check({"poisson", {tensor_of({0}, {2})}}, {{Float32, {2}, {0, 0}}});
  suite.check({"binomial", {tensor_of({0, 9, 9.5}, {3}), tensor_of({0.5, 0, 1}, {3})}},
              {{Float32, {3}, {0, 0, 9}}});
}

void check_open_ends(Suite& suite) {
  const auto stays_within = [&](const Call& call, double low, double high) {
    const Numbers x = samples_of(suite, call);
    suite.expect(std::ranges::all_of(x, [&](double v) { return v > low && v < high; }),
                 call.overload + " keeps away from the ends of its range");
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Tensor halves = repeated(0, Float16);
  stays_within({"exponential_", {halves, 1e5}}, 0, infinity);
  stays_within({"exponential_", {halves, 1e-5}}, 0, infinity);
  stays_within({"cauchy_", {halves, 0.0, 100.0}}, -infinity, infinity);
  stays_within({"log_normal_", {halves, 0.0, 20.0}}, 0, infinity);
  stays_within({"geometric_", {repeated(0, Int8), 0.01}}, 0, 128);
  stays_within({"_standard_gamma", {repeated(1e-3)}}, 0, infinity);
  stays_within({"_sample_dirichlet", {tensor_of({1e-5}, {1000, 3})}}, 0, 1);

  // One block in four million has a float32 fraction of exactly 0.
  const Tensor four = tensor_of({0}, {4});
  const auto at_zero = [&](const char* name) {
    const Generator source(9);
    source.advance(698027);
    return samples_of(suite, {name, {four}, {{"generator", source}}});
  };
  suite.expect(std::ranges::min(at_zero("uniform_")) == 0, "this block has a fraction of 0");
  suite.expect(std::ranges::max(at_zero("exponential_")) < 20, "exponential_ takes no logarithm of 0");
  const double lowest = std::ranges::min(at_zero("cauchy_"));
  suite.expect(lowest > -1e8 && lowest < -1e6, "cauchy_ stays on its side of the pole");
}

/// A sample that moves at its slope keeps its quantile.
void check_slopes(Suite& suite) {
  const auto number = [](double value) { return tensor_of({value}, {}, Float64); };
  for (const double shape : {0.125, 2.5, 100.0}) {
    for (const double x : {shape / 2, shape, shape * 1.1, shape + 6}) {
      const double density = std::exp((shape - 1) * std::log(x) - x - log_factorial(shape - 1));
      const double slope = (gamma_law(shape - 1e-5, x) - gamma_law(shape + 1e-5, x)) / 2e-5 / density;
      suite.check({"_standard_gamma_grad", {number(shape), number(x)}}, {{Float64, {}, {slope}}},
                  {.epsilons = 1e10});
    }
  }
  suite.check({"_standard_gamma_grad", {number(1e12), number(1e12 + 2e6)}}, {{Float64, {}, {1 + 1e-6}}},
              {.epsilons = 1e4});
  // Where the other concentrations add up to 1, the distribution function is x ** alpha.
  for (const double x : {0.01, 0.5, 0.99}) {
    suite.check({"_dirichlet_grad", {number(x), number(2.5), number(3.5)}},
                {{Float64, {}, {-x * std::log(x) / 2.5 / (1 - x)}}}, {.epsilons = 1e6});
  }
}

void check_seeds(Suite& suite) {
  // Several threads draw the whole, and one draws each piece.
  const Tensor shapes = tensor_of({0.5, 30}, {40000});
  const Numbers whole = samples_of(suite, {"_standard_gamma", {shapes, Generator(7)}});
  manual_seed(7);
  Numbers pieces;
  for (int i = 0; i < 40; ++i) {
    const Numbers piece = samples_of(suite, {"_standard_gamma", {tensor_of({0.5, 30}, {1000})}});
    pieces.insert(pieces.end(), piece.begin(), piece.end());
  }
  suite.expect(pieces == whole, "a seed gives the same gamma numbers, whatever the threads");

  const Tensor x = sample({9}, Float32);
  const auto check_overload = [&](Call call, const char* plain) {
    manual_seed(3);
    const Numbers wanted = samples_of(suite, {plain, call.args});
    call.keywords.emplace_back("generator", Generator(3));
    suite.expect(samples_of(suite, call) == wanted, call.overload + " draws from its generator");
  };
  check_overload({"rand.generator", {Shape{9}}}, "rand");
  check_overload({"randn.generator", {Shape{9}}}, "randn");
  check_overload({"randint.generator", {99, Shape{9}}}, "randint");
  check_overload({"randint.low_generator", {-5, 99, Shape{9}}}, "randint.low");
  check_overload({"rand_like.generator", {x}}, "rand_like");
  check_overload({"randn_like.generator", {x}}, "randn_like");
  check_overload({"randint_like.generator", {x, 99}}, "randint_like");
  check_overload({"randint_like.low_generator_dtype", {x, -5, 99}}, "randint_like.low_dtype");
  check_overload({"random_.to", {x, 99}}, "randint_like");
  check_law(suite, {"random_", {repeated(0, UInt8)}}, [](double v) { return (v + 1) / 256; });
}

void cases(Suite& suite) {
  manual_seed(1);
  for (const ScalarType dtype : {Float32, Float64}) check_quantile_laws(suite, dtype);
  check_rejection_laws(suite);
  check_open_ends(suite);
  check_slopes(suite);
  check_seeds(suite);

  const Tensor x = tensor_of({0.5}, {2});
  for (const char* name : {"exponential_", "cauchy_", "log_normal_"}) {
    for (const ScalarType dtype : {Complex64, Int32})
      suite.refuses({name, {sample({2}, dtype)}}, "'self' must be");
  }
  suite.refuses({"exponential_", {x, 0.0}}, "'lambd'");
  suite.refuses({"cauchy_", {x, 0.0, 0.0}}, "'sigma'");
  suite.refuses({"geometric_", {x, 1.0}}, "'p'");
  suite.refuses({"log_normal_", {x, 0.0, -1.0}}, "'std'");
  suite.refuses({"bernoulli_.Tensor", {x, tensor_of({0.5}, {2, 2})}}, "must broadcast");
  for (const double bad : {-1.0, std::numeric_limits<double>::quiet_NaN()}) {
    const Tensor wrong = tensor_of({0.5, bad}, {2});
    for (const char* const name : {"bernoulli", "poisson", "_standard_gamma", "_sample_dirichlet"})
      suite.refuses_data({name, {wrong}}, "each element of 'self'");
    suite.refuses_data({"normal.Tensor_Tensor", {x, wrong}}, "each element of 'std'");
    suite.refuses_data({"binomial", {wrong, x}}, "each element of 'count'");
    suite.refuses_data({"binomial", {x, wrong}}, "each element of 'prob'");
  }
}

const Topic topic("distributions", cases);

}  // namespace
}  // namespace opyard::suite::distributions_topic
