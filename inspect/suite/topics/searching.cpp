#include <algorithm>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::searching_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void check_searches(Suite& suite) {
  const Tensor row = tensor_of({-inf, 1, 1, 3, inf, nan}, {6});
  const Tensor sought = tensor_of({1, 2, inf, nan, -inf}, {5});
  suite.check({"searchsorted.Tensor", {row, sought}}, {{Int64, {5}, {1, 3, 4, 5, 0}}});
  suite.check({"searchsorted.Tensor", {row, sought}, {{"right", true}}}, {{Int64, {5}, {3, 3, 5, 6, 1}}});
  suite.check({"bucketize.Scalar", {300, tensor_of({1, 100}, {2}, UInt8)}}, {{Int64, {}, {2}}});

  const Tensor shuffled = tensor_of({5, 1, 3}, {3}, Int16);
  suite.check({"searchsorted.Scalar", {shuffled, 3.5}, {{"sorter", tensor_of({1, 2, 0}, {3}, Int64)}}},
              {{Int64, {}, {2}}});
  suite.refuses_data({"searchsorted.Scalar", {shuffled, 3}, {{"sorter", tensor_of({1, 3, 0}, {3}, Int64)}}},
                     "'sorter' must be from 0 to 2");
  suite.refuses({"searchsorted.Tensor", {row, sought}, {{"right", true}, {"side", "left"}}},
                "'side' is left");
  suite.refuses({"searchsorted.Tensor", {sample({2, 3}, Int8), sample({3, 3}, Int8)}},
                "only their last sizes");

  // Both are too long to compare each pair.
  const Tensor many = sample({9000}, Int32);
  const Tensor known = sample({50}, Int64, {}, 2);
  Expected found{Bool, {9000}, elements(many)};
  const Numbers members = elements(known);
  for (double& number : found.numbers) number = std::ranges::count(members, number) > 0 ? 1 : 0;
  suite.check({"isin.Tensor_Tensor", {many, known}}, {found});
}

void cases(Suite& suite) {
  check_searches(suite);
  const Options by_data{.needs_data = true};
  const Tensor x = tensor_of({3, nan, 3, 3, nan, 1}, {6});
  suite.check(
      {"_unique2", {x, true, true, true}},
      {{Float32, {4}, {1, 3, nan, nan}}, {Int64, {6}, {1, 2, 1, 1, 3, 0}}, {Int64, {4}, {1, 3, 1, 1}}},
      by_data);
  suite.check({"unique_consecutive", {x, false, true}},
              {{Float32, {5}, {3, nan, 3, nan, 1}}, {Int64, {0}}, {Int64, {5}, {1, 1, 2, 1, 1}}}, by_data);
  suite.check({"unique_dim", {tensor_of({1, 1, -1, 1, 2, 0, 9, 2}, {2, 4}, Int8), 1}},
              {{Int8, {2, 3}, {-1, 1, 1, 9, 0, 2}}, {Int64, {4}, {2, 1, 0, 2}}, {Int64, {3}, {1, 1, 2}}},
              by_data);
}

const Topic topic("searching", cases);

}  // namespace
}  // namespace opyard::suite::searching_topic
