#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::rectifiers_topic {
namespace {

void check_refusals(Suite& suite) {
  const Tensor x = sample({2, 3}, ScalarType::Float32);
  suite.refuses({"celu", {x, 0}}, "'alpha' is 0");
  suite.refuses({"softshrink", {x, -1}}, "'lambd'");
  suite.refuses({"threshold", {sample({2}, ScalarType::UInt8), -1, 0}}, "'threshold'");
  suite.refuses({"glu", {x}}, "even size");
  suite.refuses({"glu_backward", {x, x, 0}}, "'grad_output'");
  suite.refuses({"prelu", {x, sample({2}, ScalarType::Float32)}}, "each of the 3 channels");
  suite.refuses({"rrelu", {x, 0.5, 0.25}}, "'lower'");
  suite.refuses({"leaky_relu_backward", {x, x, -1, true}}, "'negative_slope'");
  suite.refuses({"elu_backward", {x, -1, 1, 1, true, x}}, "'alpha'");
}

void check_random_slopes(Suite& suite) {
  const Tensor x = tensor_of({-1, 2}, {500, 2}, ScalarType::Float32);
  const Numbers y = elements(suite.run({"rrelu", {x, 0.25, 0.75, true}})[0]);
  double total = 0;
  bool is_in_range = true;
  for (std::size_t i = 0; i < y.size(); i += 2) {
    is_in_range = is_in_range && y[i] >= -0.75 && y[i] <= -0.25 && y[i + 1] == 2;
    total += std::abs(y[i] + 0.5);
  }
  suite.expect(is_in_range && std::abs(total / 500 - 0.125) < 0.02, "rrelu draws its slopes evenly");
}

void cases(Suite& suite) {
  using enum Takes;
  using X = Elements;
  // clang-format off
  check_rows(suite, {
      {"threshold", "T", Numbers, [](X x) { return x.a <= 1 ? 5 : x.a; }, {{"threshold", 1}, {"value", 5}}},
      {"hardshrink", "T", Floats, [](X x) { return std::abs(x.a) <= 0.5 ? 0 : x.a; }},
      {"softshrink", "T", Floats, [](X x) { return std::abs(x.a) <= 0.5 ? 0 : x.a - std::copysign(0.5, x.a); }},
      {"mish", "T", Floats, [](X x) { return x.a * std::tanh(std::log1p(std::exp(x.a))); }, {}, true},
      {"log_sigmoid", "T", Floats, [](X x) { return smaller(x.a, 0) - std::log1p(std::exp(-std::abs(x.a))); }},
  });
  // clang-format on
  check_refusals(suite);
  check_random_slopes(suite);
}

const Topic topic("rectifiers", cases);

}  // namespace
}  // namespace opyard::suite::rectifiers_topic
