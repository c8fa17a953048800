#include <limits>
#include <numbers>

#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::numerics_topic {
namespace {

using enum ScalarType;

constexpr double unbounded = std::numeric_limits<double>::infinity();

double log_of_sum(Elements x, double log_base) {
  if (std::isinf(x.a) && x.a == x.b) return x.a;
  return larger(x.a, x.b) + std::log1p(std::exp(-std::abs(x.a - x.b) * log_base)) / log_base;
}

double zero_or(Elements x, double logarithm) { return x.a == 0 && !std::isnan(x.b) ? 0 : x.a * logarithm; }

/// Far out, by the asymptotic series.
long double long_erfcx(long double x) {
  if (x < 80) return std::exp(x * x) * std::erfc(x);
  const long double z = 1 / (2 * x * x);
  return (1 - z * (1 - 3 * z * (1 - 5 * z * (1 - 7 * z * (1 - 9 * z))))) *
         std::numbers::inv_sqrtpi_v<long double> / x;
}

double log_normal_mass(Elements x) {
  const long double t = x.a / std::numbers::sqrt2_v<long double>;
  return static_cast<double>(x.a < 0 ? std::log(long_erfcx(-t) / 2) - t * t : std::log1p(-std::erfc(t) / 2));
}

void check_sums_of_products(Suite& suite) {
  const Tensor x = tensor_of({1, 2}, {2}, Int32);
  suite.check({"addcmul", {x, x, tensor_of({3}, {}, Int64)}, {{"value", -2}}}, {{Int32, {2}, {-5, -10}}});
  suite.refuses({"addcmul", {x, x, x}, {{"value", 1e10}}}, "'value'");
  suite.refuses({"addcdiv", {x, x, x}}, "floating-point");
  // Neither the product nor the factor is rounded to float16, in which they would overflow and vanish.
  const Tensor big = tensor_of({1024, -512}, {2}, Float16);
  suite.check({"addcmul", {big, big, big}, {{"value", 0x1p-30}}}, {{Float16, {2}, {1024, -512}}});
  suite.check({"addcmul", {big, big, big}, {{"value", 0x1p-10}}}, {{Float16, {2}, {2048, -256}}});
  suite.check({"addcdiv", {big, big, big}, {{"value", 8}}}, {{Float16, {2}, {1032, -504}}});
  suite.check(
      {"lerp.Tensor",
       {tensor_of({1e10}, {1}, Float32), tensor_of({1}, {1}, Float32), tensor_of({0, 1}, {2}, Float32)}},
      {{Float32, {2}, {1e10, 1}}});
}

void check_edges(Suite& suite) {
  const Tensor odd = tensor_of({NAN, unbounded, -unbounded, 2}, {4}, Float16);
  suite.check({"nan_to_num", {odd}}, {{Float16, {4}, {0, 65504, -65504, 2}}});
  suite.check({"nan_to_num", {odd, 1.0, 3.0, 4.0}}, {{Float16, {4}, {1, 3, 4, 2}}});
  suite.check({"isclose", {odd, odd}}, {{Bool, {4}, {0, 1, 1, 1}}});

  const Tensor x = tensor_of({1.25, -3e38, 1250}, {3}, Float32);
  suite.check({"round.decimals", {x}, {{"decimals", 1}}}, {{Float32, {3}, {1.2, -3e38, 1250}}});
  suite.check({"round.decimals", {x}, {{"decimals", 400}}}, {same_as(x)});
  suite.check({"round.decimals", {x}, {{"decimals", -400}}}, {{Float32, {3}, {0, 0, 0}}});
  suite.refuses({"round.decimals", {sample({2}, Int32)}, {{"decimals", -1}}}, "floating-point");
  suite.refuses({"mvlgamma", {x, 0}}, "'p'");
  suite.refuses({"masked_fill.Tensor", {x, sample({3}, Bool), x}}, "'value' must have no dimensions");
}

void cases(Suite& suite) {
  using enum Takes;
  using X = Elements;
  // clang-format off
  check_rows(suite, {
      {"fmax", "TT", Any, [](X x) { return std::fmax(x.a, x.b); }},
      {"fmin", "TT", Any, [](X x) { return std::fmin(x.a, x.b); }},
      {"isfinite", "T", Predicate, [](X x) { return truth(std::isfinite(x.a)); }},
      {"isposinf", "T", Predicate, [](X x) { return truth(x.a == unbounded); }},
      {"isneginf", "T", Predicate, [](X x) { return truth(x.a == -unbounded); }},
      {"signbit", "T", Predicate, [](X x) { return truth(std::signbit(x.a)); }},
      {"heaviside", "TT", Any, [](X x) { return x.a == 0 ? x.b : truth(x.a > 0); }},
      {"copysign.Tensor", "TT", AsFloats, [](X x) { return std::copysign(x.a, x.b); }},
      {"frac", "T", Floats, [](X x) { return x.a - std::trunc(x.a); }},
      // The double one would tie the wheel to glibc 2.35.
      {"hypot", "TT", Floats, [](X x) { return static_cast<double>(hypotl(x.a, x.b)); }},
      {"exp2", "T", AsFloats, [](X x) { return std::exp2(x.a); }},
      {"logaddexp", "TT", Floats, [](X x) { return log_of_sum(x, 1); }, {}, true},
      {"logaddexp2", "TT", Floats, [](X x) { return log_of_sum(x, std::numbers::ln2); }, {}, true},
      {"xlogy.Tensor", "TT", AsFloats, [](X x) { return zero_or(x, std::log(x.b)); }},
      {"special_xlog1py", "TT", AsFloats, [](X x) { return zero_or(x, std::log1p(x.b)); }},
      {"special_entr", "T", AsFloats, [](X x) { return x.a < 0 ? -unbounded : x.a == 0 ? 0 : -x.a * std::log(x.a); }},
      {"logit", "T", AsFloats, [](X x) { return std::log(x.a / (1 - x.a)); }},
      {"lgamma", "T", AsFloats, [](X x) { return std::lgamma(x.a); }, {}, true},
      {"special_erfcx", "T", AsFloats, [](X x) { return static_cast<double>(long_erfcx(x.a)); }},
      {"special_ndtr", "T", AsFloats,
       [](X x) { return static_cast<double>(std::erfc(x.a / -std::numbers::sqrt2_v<long double>) / 2); }},
      {"special_log_ndtr", "T", AsFloats, log_normal_mass},
  });
  // clang-format on
  check_sums_of_products(suite);
  check_edges(suite);
}

const Topic topic("numerics", cases);

}  // namespace
}  // namespace opyard::suite::numerics_topic
