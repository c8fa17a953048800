#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::transcendental_topic {
namespace {

/// A float32 function at closely spaced points, which meet each branch of an approximation.
void check_sweep(Suite& suite, const char* overload, double (*function)(double), double reach) {
  const Tensor x = uniform_tensor({20000}, ScalarType::Float32, -reach, reach);
  Expected expected = same_as(x);
  for (double& number : expected.numbers) number = function(number);
  suite.on_every_target([&] { suite.check({overload, {x}}, {expected}, {.epsilons = 2}); });
}

void cases(Suite& suite) {
  check_sweep(suite, "exp", std::exp, 110);
  check_sweep(suite, "tanh", std::tanh, 11);
  check_sweep(suite, "erf", std::erf, 5);

  using enum Takes;
  using X = Elements;
  // clang-format off
  check_rows(suite, {
      {"acos", "T", AsFloats, [](X x) { return std::acos(x.a); }},
      {"acosh", "T", AsFloats, [](X x) { return std::acosh(x.a); }},
      {"asin", "T", AsFloats, [](X x) { return std::asin(x.a); }},
      {"asinh", "T", AsFloats, [](X x) { return std::asinh(x.a); }},
      {"atan", "T", AsFloats, [](X x) { return std::atan(x.a); }},
      {"atanh", "T", AsFloats, [](X x) { return std::atanh(x.a); }},
      {"cos", "T", AsFloats, [](X x) { return std::cos(x.a); }},
      {"cosh", "T", AsFloats, [](X x) { return std::cosh(x.a); }},
      {"erf", "T", AsFloats, [](X x) { return std::erf(x.a); }},
      {"erfc", "T", AsFloats, [](X x) { return std::erfc(x.a); }},
      {"exp", "T", AsFloats, [](X x) { return std::exp(x.a); }},
      {"expm1", "T", AsFloats, [](X x) { return std::expm1(x.a); }},
      {"log", "T", AsFloats, [](X x) { return std::log(x.a); }},
      {"log10", "T", AsFloats, [](X x) { return std::log10(x.a); }},
      {"log1p", "T", AsFloats, [](X x) { return std::log1p(x.a); }},
      {"log2", "T", AsFloats, [](X x) { return std::log2(x.a); }},
      {"sin", "T", AsFloats, [](X x) { return std::sin(x.a); }},
      {"sinh", "T", AsFloats, [](X x) { return std::sinh(x.a); }},
      {"tan", "T", AsFloats, [](X x) { return std::tan(x.a); }},
      {"tanh", "T", AsFloats, [](X x) { return std::tanh(x.a); }},
  });
  // clang-format on
}

const Topic topic("transcendental", cases);

}  // namespace
}  // namespace opyard::suite::transcendental_topic
