#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::arithmetic_topic {
namespace {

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

void cases(Suite& suite) {
  using enum Takes;
  using X = Elements;
  // clang-format off
  check_rows(suite, {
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
  });
  // clang-format on
}

const Topic topic("arithmetic", cases);

}  // namespace
}  // namespace opyard::suite::arithmetic_topic
