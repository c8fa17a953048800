#include "suite/elementwise_rows.h"

namespace opyard::suite {
namespace {

std::int64_t bits(double number) { return static_cast<std::int64_t>(number); }

void cases(Suite& suite) {
  using enum Takes;
  using X = Elements;
  // clang-format off
  check_rows(suite, {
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
  });
  // clang-format on
}

const Topic topic("logic", cases);

}  // namespace
}  // namespace opyard::suite
