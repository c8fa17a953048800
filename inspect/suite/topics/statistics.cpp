#include <limits>
#include <numbers>

#include <opyard/aten/ops/count_nonzero.h>
#include <opyard/aten/ops/var.h>

#include "inspect/suite/suite.h"

namespace opyard::suite::statistics_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void cases(Suite& suite) {
  suite.on_every_target([&] {
    suite.check({"nansum", {tensor_of({1, nan, 2}, {2, 45000}), Shape{1}}}, {{Float32, {2}, {45000, 45000}}});
    suite.check({"nansum", {tensor_of({inf, nan, -inf}, {90000})}}, {{Float32, {}, {nan}}});
  });
  const Tensor few = tensor_of({1, nan, 2, nan, nan, nan, inf, -inf, nan}, {3, 3});
  suite.check({"nansum", {few, Shape{1}}}, {{Float32, {3}, {3, 0, nan}}});
  suite.check({"nanmean", {few, Shape{1}}}, {{Float32, {3}, {1.5, nan, nan}}});
  suite.check({"count_nonzero", {tensor_of({0, -0.0, nan, 0.25}, {4})}}, {{Int64, {}, {2}}});
  suite.check({"logsumexp", {tensor_of({1000, 1000, -inf, -inf, inf, 0, nan, 0}, {4, 2}), Shape{1}}},
              {{Float32, {4}, {1000 + std::numbers::ln2, -inf, inf, nan}}}, {.epsilons = 2});
  suite.check({"logsumexp", {sample({2, 0}, Int8), Shape{1}}}, {{Float32, {2}, {-inf, -inf}}});
  suite.expect(var(few, {1}).dim() == 1 && count_nonzero(few, {0}).dim() == 1, "a list in braces is no bool");
  suite.refuses({"aminmax", {sample({0}, Float32)}}, "no element to choose");
  suite.refuses({"_is_all_true", {few}}, "but it is float32");
}

const Topic topic("statistics", cases);

}  // namespace
}  // namespace opyard::suite::statistics_topic
