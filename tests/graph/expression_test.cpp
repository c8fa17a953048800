#include "graph/expression.h"

#include <opyard/base/error.h>

#include "harness/catch.h"

using namespace opyard;
using namespace opyard::detail::tracer;

namespace {

/// Every symbol is 7. What it prints as must have the same value.
Scalar value_of(const std::string& text) {
  const auto seven = [](const Expression&) { return 7; };
  const Expression parsed = parse_expression(text);
  const Scalar value = evaluate(parsed, seven);
  CHECK(evaluate(parse_expression(format_expression(parsed)), seven) == value);
  return value;
}

}  // namespace

TEST_CASE("expressions have the values that Python gives them") {
  const std::pair<std::string, Scalar> cases[] = {
      {"1 + 2*s - 3 - 4", 8},
      {"s - (3 - 4)", 8},
      {"-s // 2", -4},
      {"s // -2", -4},
      {"-s % 3", 2},
      {"s % -3", -2},
      {"-7.5 // 2", -4.0},
      {"s / 2", 3.5},
      {"-2 ** 2", -4},
      {"(-2) ** 2", 4},
      {"2 ** 3 ** 2", 512},
      {"2 ** -1", 0.5},
      {"1 << 62 >> 60 | 1", 5},
      {"not s == 7 or s < 3", false},
      {"s == 0 and 1 // 0 == 1", false},
      {"1 if s > 7 else 2 if s >= 7 else 1 // 0", 2},
      {"max(1, s, 3) + min(2.5, s)", 9.5},
      {"round(2.5) + round(3.5) + math.trunc(-1.5) + math.ceil(1e-3) + abs(-s)", 13},
      {"round(0.125, 2)", 0.12},
      {"torch._sym_sqrt(torch.sym_float(s + 2))", 3.0},
      {"9007199254740993 > 9007199254740992", true},
      {"Add(Mul(Integer(-1), Symbol('s1', positive=True, integer=True)), FloorDiv(Integer(9), Integer(2)))",
       -3},
      {"TruncToInt(Mul(Float('1.5', precision=53), ToFloat(Symbol('s1'))))", 10},
  };
  for (const auto& [text, expected] : cases) {
    CAPTURE(text);
    CHECK(value_of(text) == expected);
  }
}

TEST_CASE("what has no value, or does not parse, is an error") {
  CHECK_ERROR(ArgumentError, value_of("s % 0"), "division by zero");
  CHECK_ERROR(ArgumentError, value_of("s ** 23"), "too large");
  CHECK_ERROR(ArgumentError, value_of("(-9223372036854775807 - 1) // -1"), "too large");
  CHECK_ERROR(ArgumentError, value_of("s << 61"), "too large");
  CHECK_ERROR(ArgumentError, value_of("math.sqrt(-s)"), "domain");
  CHECK_ERROR(Error, value_of("os.system(1)"), "no function system");
  CHECK_ERROR(Error, value_of("abs(1, 2)"), "2 operands");
  CHECK_ERROR(Error, value_of("(1 + "), "ends too soon");
  CHECK_ERROR(Error, value_of("1 2"), "more than one");
  CHECK_ERROR(Error, value_of(std::string(100'000, '(')), "too deeply");
  std::string chain = "1";
  for (int i = 0; i < 1000; ++i) chain += " - 1";
  CHECK_ERROR(Error, value_of(chain), "too deeply");
}

TEST_CASE("a guard names inputs by their paths") {
  const InputFinder count_steps = [](std::span<const std::string_view> path) { return path.size(); };
  const Expression guard = parse_expression(
      "L['a'][0].b.size()[1] == L['x'].stride()[0] + L['x'].storage_offset()*L['n']", count_steps);
  CHECK(format_expression(guard) == "L[3].size()[1] == L[1].stride()[0] + L[1].storage_offset()*L[1]");
  CHECK_ERROR(Error, parse_expression("s0 == 1", count_steps), "'s0' is unknown");
}
