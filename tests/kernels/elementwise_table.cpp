#include "kernels/elementwise_table.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/samples.h"

using opyard::ScalarType;

namespace {

double truth(bool condition) { return condition ? 1 : 0; }
std::int64_t bits(double number) { return static_cast<std::int64_t>(number); }
double larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? NAN : std::max(a, b); }
double smaller(double a, double b) { return -larger(-a, -b); }

/// An intermediate value, which overflows as a float32 in all but float64.
double step(Elements x, double number) {
  return x.dtype == ScalarType::Float64 || !is_floating_point(x.dtype) ? number : static_cast<float>(number);
}

double modulo(Elements x) {
  const double rest = std::fmod(x.a, x.b);
  return rest != 0 && (rest < 0) != (x.b < 0) ? rest + x.b : rest;
}

double floor_quotient(Elements x) {
  if (x.b == 0) return x.a / x.b;
  const double rest = std::fmod(x.a, x.b);
  return std::round((x.a - rest) / x.b) - truth(rest != 0 && (rest < 0) != (x.b < 0));
}

double tanh_gelu(Elements x) {
  return x.a / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x.a + 0.044715 * std::pow(x.a, 3))));
}

std::vector<TableRow> rows() {
  using enum Takes;
  using X = Elements;
  // clang-format off
  return {
      {"neg", "T", Numbers, [](X x) { return -x.a; }},
      {"abs", "T", Numbers, [](X x) { return std::abs(x.a); }},
      {"sign", "T", Any, [](X x) { return truth(x.a > 0) - truth(x.a < 0); }},
      {"ceil", "T", Numbers, [](X x) { return std::ceil(x.a); }},
      {"floor", "T", Numbers, [](X x) { return std::floor(x.a); }},
      {"trunc", "T", Numbers, [](X x) { return std::trunc(x.a); }},
      {"round", "T", Numbers, [](X x) { return std::nearbyint(x.a); }},
      {"acos", "T", AsFloats, [](X x) { return std::acos(x.a); }},
      {"acosh", "T", AsFloats, [](X x) { return std::acosh(x.a); }},
      {"asin", "T", AsFloats, [](X x) { return std::asin(x.a); }},
      {"asinh", "T", AsFloats, [](X x) { return std::asinh(x.a); }},
      {"atan", "T", AsFloats, [](X x) { return std::atan(x.a); }},
      {"atanh", "T", AsFloats, [](X x) { return std::atanh(x.a); }},
      {"cos", "T", AsFloats, [](X x) { return std::cos(x.a); }},
      {"cosh", "T", AsFloats, [](X x) { return std::cosh(x.a); }},
      {"erf", "T", AsFloats, [](X x) { return std::erf(x.a); }},
      {"exp", "T", AsFloats, [](X x) { return std::exp(x.a); }},
      {"expm1", "T", AsFloats, [](X x) { return std::expm1(x.a); }},
      {"log", "T", AsFloats, [](X x) { return std::log(x.a); }},
      {"log10", "T", AsFloats, [](X x) { return std::log10(x.a); }},
      {"log1p", "T", AsFloats, [](X x) { return std::log1p(x.a); }},
      {"log2", "T", AsFloats, [](X x) { return std::log2(x.a); }},
      {"sin", "T", AsFloats, [](X x) { return std::sin(x.a); }},
      {"sinh", "T", AsFloats, [](X x) { return std::sinh(x.a); }},
      {"sqrt", "T", AsFloats, [](X x) { return std::sqrt(x.a); }},
      {"tan", "T", AsFloats, [](X x) { return std::tan(x.a); }},
      {"tanh", "T", AsFloats, [](X x) { return std::tanh(x.a); }},
      {"reciprocal", "T", AsFloats, [](X x) { return 1 / x.a; }},
      {"rsqrt", "T", AsFloats, [](X x) { return 1 / std::sqrt(x.a); }},

      {"relu", "T", Numbers, [](X x) { return larger(x.a, 0); }},
      {"sigmoid", "T", AsFloats, [](X x) { return 1 / (1 + std::exp(-x.a)); }},
      {"silu", "T", Floats, [](X x) { return x.a / (1 + std::exp(-x.a)); }},
      {"gelu", "T", Floats, [](X x) { return x.a / 2 * std::erfc(-x.a / std::numbers::sqrt2); }, {}, true},
      {"gelu", "T", Floats, tanh_gelu, {{"approximate", "tanh"}}, true},
      {"leaky_relu", "T", Floats, [](X x) { return x.a > 0 ? x.a : x.a / 100; }},
      {"elu", "T", Floats, [](X x) { return x.a > 0 ? x.a / 2 : 1.5 * std::expm1(2 * x.a); },
       {{"alpha", 3}, {"scale", 0.5}, {"input_scale", 2}}},
      {"softplus", "T", Floats, [](X x) { return x.a > 2.5 ? x.a : std::log1p(std::exp(2 * x.a)) / 2; },
       {{"beta", 2}, {"threshold", 5}}},
      {"hardtanh", "T", Numbers, [](X x) { return smaller(larger(x.a, 1), 6); },
       {{"min_val", 1}, {"max_val", 6}}},

      {"add.Tensor", "TT", Any, [](X x) { return x.a + x.b; }},
      {"add.Scalar", "TS", Any, [](X x) { return x.a + x.b; }},
      {"add.Tensor", "TT", Any, [](X x) { return x.a + step(x, 2 * x.b); }, {{"alpha", 2}}},
      {"sub.Tensor", "TT", Numbers, [](X x) { return x.a - x.b; }},
      {"sub.Scalar", "TS", Numbers, [](X x) { return x.a - x.b; }},
      {"sub.Tensor", "TT", Numbers, [](X x) { return x.a - step(x, 2 * x.b); }, {{"alpha", 2}}},
      {"mul.Tensor", "TT", Any, [](X x) { return x.a * x.b; }},
      {"mul.Scalar", "TS", Any, [](X x) { return x.a * x.b; }},
      {"div.Tensor", "TT", AsFloats, [](X x) { return x.a / x.b; }},
      {"div.Scalar", "TS", AsFloats, [](X x) { return x.a / x.b; }},
      {"div.Tensor_mode", "TT", AsFloats, [](X x) { return x.a / x.b; }, {{"rounding_mode", std::nullopt}}},
      {"div.Tensor_mode", "TD", Numbers, [](X x) { return std::trunc(stored_as(x.dtype, x.a / x.b)); },
       {{"rounding_mode", "trunc"}}},
      {"div.Scalar_mode", "TS", Numbers, [](X x) { return std::trunc(x.a / x.b); },
       {{"rounding_mode", "trunc"}}},
      {"div.Tensor_mode", "TD", Numbers, floor_quotient, {{"rounding_mode", "floor"}}},
      {"div.Scalar_mode", "TS", Numbers, floor_quotient, {{"rounding_mode", "floor"}}},
      {"fmod.Tensor", "TD", Numbers, [](X x) { return std::fmod(x.a, x.b); }},
      {"fmod.Scalar", "TS", Numbers, [](X x) { return std::fmod(x.a, x.b); }},
      {"remainder.Tensor", "TD", Numbers, modulo},
      {"remainder.Scalar", "TS", Numbers, modulo},
      {"pow.Tensor_Tensor", "TE", Numbers, [](X x) { return std::pow(x.a, x.b); }},
      {"pow.Tensor_Scalar", "TS", Numbers, [](X x) { return std::pow(x.a, x.b); }},
      {"pow.Scalar", "SE", Numbers, [](X x) { return std::pow(x.a, x.b); }},
      {"atan2", "TT", AsFloats, [](X x) { return std::atan2(x.a, x.b); }},
      {"maximum", "TT", Any, [](X x) { return larger(x.a, x.b); }},
      {"minimum", "TT", Any, [](X x) { return smaller(x.a, x.b); }},
      {"clamp", "TS", Numbers, [](X x) { return larger(x.a, x.b); }},
      {"clamp", "TSS", Numbers, [](X x) { return smaller(larger(x.a, x.b), x.c); }},
      {"clamp.Tensor", "TT", Any, [](X x) { return larger(x.a, x.b); }},
      {"clamp.Tensor", "TTT", Numbers, [](X x) { return smaller(larger(x.a, x.b), x.c); }},

      {"eq.Tensor", "TT", Predicate, [](X x) { return truth(x.a == x.b); }},
      {"eq.Scalar", "TS", Predicate, [](X x) { return truth(x.a == x.b); }},
      {"ne.Tensor", "TT", Predicate, [](X x) { return truth(x.a != x.b); }},
      {"ne.Scalar", "TS", Predicate, [](X x) { return truth(x.a != x.b); }},
      {"lt.Tensor", "TT", Predicate, [](X x) { return truth(x.a < x.b); }},
      {"lt.Scalar", "TS", Predicate, [](X x) { return truth(x.a < x.b); }},
      {"le.Tensor", "TT", Predicate, [](X x) { return truth(x.a <= x.b); }},
      {"le.Scalar", "TS", Predicate, [](X x) { return truth(x.a <= x.b); }},
      {"gt.Tensor", "TT", Predicate, [](X x) { return truth(x.a > x.b); }},
      {"gt.Scalar", "TS", Predicate, [](X x) { return truth(x.a > x.b); }},
      {"ge.Tensor", "TT", Predicate, [](X x) { return truth(x.a >= x.b); }},
      {"ge.Scalar", "TS", Predicate, [](X x) { return truth(x.a >= x.b); }},
      {"isnan", "T", Predicate, [](X x) { return truth(std::isnan(x.a)); }},
      {"isinf", "T", Predicate, [](X x) { return truth(std::isinf(x.a)); }},
      {"logical_not", "T", Predicate, [](X x) { return truth(x.a == 0); }},
      {"logical_and", "TT", Predicate, [](X x) { return truth(x.a != 0 && x.b != 0); }},
      {"logical_or", "TT", Predicate, [](X x) { return truth(x.a != 0 || x.b != 0); }},
      {"logical_xor", "TT", Predicate, [](X x) { return truth((x.a != 0) != (x.b != 0)); }},
      {"bitwise_not", "T", Bits, [](X x) { return x.dtype == ScalarType::Bool ? 1 - x.a : -1 - x.a; }},
      {"bitwise_and.Tensor", "TT", Bits, [](X x) { return static_cast<double>(bits(x.a) & bits(x.b)); }},
      {"bitwise_and.Scalar", "TS", Bits, [](X x) { return static_cast<double>(bits(x.a) & bits(x.b)); }},
      {"bitwise_or.Tensor", "TT", Bits, [](X x) { return static_cast<double>(bits(x.a) | bits(x.b)); }},
      {"bitwise_or.Scalar", "TS", Bits, [](X x) { return static_cast<double>(bits(x.a) | bits(x.b)); }},
      {"bitwise_xor.Tensor", "TT", Bits, [](X x) { return static_cast<double>(bits(x.a) ^ bits(x.b)); }},
      {"bitwise_xor.Scalar", "TS", Bits, [](X x) { return static_cast<double>(bits(x.a) ^ bits(x.b)); }},
      {"where.self", "MTT", Any, [](X x) { return x.a != 0 ? x.b : x.c; }},
      {"masked_fill.Scalar", "TM", Any, [](X x) { return x.b != 0 ? 9 : x.a; }, {{"value", 9}}},
  };
  // clang-format on
}

}  // namespace

const std::vector<TableRow>& elementwise_table() {
  static const std::vector<TableRow> table = rows();
  return table;
}
