#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::unary_topic {
namespace {

void cases(Suite& suite) {
  using enum Takes;
  using X = Elements;
  // clang-format off
  check_rows(suite, {
      {"neg", "T", Numbers, [](X x) { return -x.a; }},
      {"abs", "T", Numbers, [](X x) { return std::abs(x.a); }},
      {"sign", "T", Any, [](X x) { return truth(x.a > 0) - truth(x.a < 0); }},
      {"ceil", "T", Numbers, [](X x) { return std::ceil(x.a); }},
      {"floor", "T", Numbers, [](X x) { return std::floor(x.a); }},
      {"trunc", "T", Numbers, [](X x) { return std::trunc(x.a); }},
      {"round", "T", Numbers, [](X x) { return std::nearbyint(x.a); }},
      {"sqrt", "T", AsFloats, [](X x) { return std::sqrt(x.a); }},
      {"reciprocal", "T", AsFloats, [](X x) { return 1 / x.a; }},
      {"rsqrt", "T", AsFloats, [](X x) { return 1 / std::sqrt(x.a); }},
  });
  // clang-format on
}

const Topic topic("unary", cases);

}  // namespace
}  // namespace opyard::suite::unary_topic
