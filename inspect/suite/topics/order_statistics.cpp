#include <algorithm>
#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::order_statistics_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// A line that is long enough to be sampled, with its ranks at both ends too.
void check_long_line(Suite& suite) {
  constexpr std::int64_t length = 9001;
  Numbers numbers = elements(uniform_tensor({length}, Float64, -1, 1));
  std::fill_n(numbers.begin() + 100, 3000, nan);
  const Tensor x = tensor_of(numbers, {length}, Float64);
  Numbers sorted = numbers;
  std::erase_if(sorted, [](double number) { return std::isnan(number); });
  std::ranges::sort(sorted);
  const auto at = [&](std::size_t rank) {
    const auto place = static_cast<double>(std::ranges::find(numbers, sorted[rank]) - numbers.begin());
    return std::vector<Expected>{{Float64, {}, {sorted[rank]}}, {Int64, {}, {place}}};
  };
  for (const std::int64_t k : {1, 2000, 6001}) suite.check({"kthvalue", {x, k}}, at(k - 1));
  suite.check({"kthvalue", {x, length}}, {{Float64, {}, {nan}}, {Int64, {}, {3099}}});
  suite.check({"nanmedian.dim", {x, 0}}, at(3000));
}

void cases(Suite& suite) {
  check_long_line(suite);
  const Tensor x = tensor_of({nan, 4, 1, nan, nan, nan, nan, nan, 2, inf, 2, 0}, {3, 4});
  suite.check({"nanmedian.dim", {x, 1}}, {{Float32, {3}, {1, nan, 2}}, {Int64, {3}, {2, 0, 0}}});
  suite.check({"nanmedian", {x}}, {{Float32, {}, {2}}});
  suite.check({"mode", {tensor_of({3, 1, 3, 1, 2, 7, 7, 7, 7, 7}, {2, 5}, Int8)}},
              {{Int8, {2}, {1, 7}}, {Int64, {2}, {3, 4}}});
  suite.check({"quantile.scalar", {x, 0.5, 1}}, {{Float32, {3}, {nan, nan, 2}}});
  suite.check({"nanquantile.scalar", {x, 0.5, 1}}, {{Float32, {3}, {2.5, nan, 2}}});
  suite.refuses({"kthvalue", {x, 0}}, "'k' is 0, but must be from 1 to 4");
  suite.refuses({"mode", {sample({2, 0}, Float32)}}, "no element to choose");
  suite.refuses({"quantile.scalar", {x, nan}}, "'q' must be from 0 to 1");
  suite.refuses({"quantile.scalar", {x, 0.5}, {{"interpolation", "cubic"}}}, "'interpolation' is 'cubic'");
  suite.refuses_data({"quantile", {x, tensor_of({0.5, 1.5}, {2})}}, "each of 'q'");
}

const Topic topic("order_statistics", cases);

}  // namespace
}  // namespace opyard::suite::order_statistics_topic
