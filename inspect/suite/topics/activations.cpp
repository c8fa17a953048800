#include <numbers>

#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::activations_topic {
namespace {

double tanh_gelu(Elements x) {
  return x.a / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x.a + 0.044715 * std::pow(x.a, 3))));
}

double hard_sigmoid(Elements x) { return smaller(larger(x.a + 3, 0), 6) / 6; }

void cases(Suite& suite) {
  using enum Takes;
  using X = Elements;
  // clang-format off
  check_rows(suite, {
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
      {"hardsigmoid", "T", Floats, hard_sigmoid},
      {"hardswish", "T", Floats, [](X x) { return x.a * hard_sigmoid(x); }},
      {"hardtanh", "T", Numbers, [](X x) { return smaller(larger(x.a, 1), 6); },
       {{"min_val", 1}, {"max_val", 6}}},
  });
  // clang-format on
}

const Topic topic("activations", cases);

}  // namespace
}  // namespace opyard::suite::activations_topic
