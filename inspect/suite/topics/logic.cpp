#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::logic_topic {
namespace {

std::int64_t bits(double number) { return static_cast<std::int64_t>(number); }

/// Each value meets each count from below 0 to past the bits of the dtype, and the dtype's extremes.
void check_shifts(Suite& suite, ScalarType dtype) {
  const auto width = static_cast<int>(8 * element_size(dtype));
  Numbers counts{-128, 127, std::ldexp(1, width - 2)};
  for (int count = -2; count <= width + 1; ++count) counts.push_back(count);
  const Shape shape{7, std::ssize(counts)};
  const Tensor x = tensor_of({0, 1, 5, 127, -1, -128, -std::ldexp(1, width - 1)}, {7, 1}, dtype);
  const Tensor by = tensor_of(counts, {shape[1]}, dtype);
  const Numbers values = elements(x);
  counts = elements(by);
  const auto shifted = [&](int direction) {
    return tabulated(dtype, shape, [&](const Shape& i) {
      const int count = counts[i[1]] < 0 || counts[i[1]] > width ? width : static_cast<int>(counts[i[1]]);
      const double exact = std::floor(std::ldexp(values[i[0]], direction * count));
      const double period = std::ldexp(1, width);
      return exact - period * std::floor(exact / period + 0.5);
    });
  };
  suite.check({"bitwise_left_shift.Tensor", {x, by}}, {shifted(1)});
  suite.check({"bitwise_right_shift.Tensor", {x, by}}, {shifted(-1)});
}

void check_shifts(Suite& suite) {
  using enum ScalarType;
  suite.on_every_target([&] {
    for (const ScalarType dtype : {UInt8, Int8, Int16, Int32, Int64}) check_shifts(suite, dtype);
  });
  const Tensor x = tensor_of({3, -4}, {2}, Int8);
  // 257 would wrap to 1. A 0-dim tensor on another device is not read to find that out.
  if (suite.device().is_cpu())
    suite.check({"bitwise_right_shift.Tensor", {x, tensor_of({257}, {}, Int64)}}, {{Int8, {2}, {0, -1}}});
  suite.refuses({"bitwise_left_shift.Tensor", {x, sample({2}, Float32)}}, "float32");
  suite.refuses({"bitwise_right_shift.Tensor", {sample({2}, Bool), sample({2}, Bool)}}, "bool");
}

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
  check_shifts(suite);
}

const Topic topic("logic", cases);

}  // namespace
}  // namespace opyard::suite::logic_topic
