#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::scans_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void cases(Suite& suite) {
  const Tensor x = uniform_tensor({1100, 67}, Int8, -3, 60);
  Expected peaks = same_as(x);
  Expected places{Int64, peaks.shape, Numbers(x.numel())};
  for (std::int64_t i = 0; i < x.numel(); ++i) {
    const bool leads = i % 67 == 0 || peaks.numbers[i] >= peaks.numbers[i - 1];
    places.numbers[i] = leads ? static_cast<double>(i % 67) : places.numbers[i - 1];
    if (!leads) peaks.numbers[i] = peaks.numbers[i - 1];
  }
  suite.check({"cummax", {x, 1}}, {peaks, places});
  suite.check({"cumprod", {tensor_of({-1}, {3, 1100}), 0}},
              {tabulated(Float32, {3, 1100}, [](const Shape& at) { return at[0] == 1 ? 1 : -1; })});
  suite.check({"cumprod", {tensor_of({1 << 30, 1 << 30, 16}, {3}, Int32), 0}},
              {{Int64, {3}, {0x1p30, 0x1p60, 0}}});
  suite.check({"cummin", {tensor_of({2, 1, nan, 0, nan}, {5}), 0}},
              {{Float32, {5}, {2, 1, nan, nan, nan}}, {Int64, {5}, {0, 1, 2, 2, 4}}});
  suite.check({"logcumsumexp", {tensor_of({-inf, -inf, 0, -40, 1000, inf, inf, nan, 0}, {9}), 0}},
              {{Float32, {9}, {-inf, -inf, 0, std::exp(-40.0), 1000, inf, inf, nan, nan}}}, {.epsilons = 4});
  suite.refuses({"cumprod", {x, 0}, {{"dtype", Bool}}}, "'dtype' cannot be bool");
  suite.refuses({"logcumsumexp", {x, 0}}, "but it is int8");
}

const Topic topic("scans", cases);

}  // namespace
}  // namespace opyard::suite::scans_topic
