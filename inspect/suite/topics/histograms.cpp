#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::histograms_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void cases(Suite& suite) {
  const Tensor x = tensor_of({-inf, 0, 0.5, 1, 2, 2.5, inf, nan}, {8});
  suite.check({"histc", {x, 2, 0, 2}}, {{Float32, {2}, {2, 2}}});
  suite.check({"histc", {tensor_of({-3e38, 1, 3e38}, {3}), 2}}, {{Float32, {2}, {1, 2}}});
  suite.check({"histc", {tensor_of({1}, {4096}, BFloat16), 3}}, {{BFloat16, {3}, {0, 4096, 0}}});
  suite.check({"histc", {tensor_of({1e9}, {2}), 3}}, {{Float32, {3}, {0, 2, 0}}});
  suite.check({"histogram.bins_tensor", {x, tensor_of({0, 0.5, 2.5}, {3})}, {{"density", true}}},
              {{Float32, {2}, {0.4, 0.4}}, {Float32, {3}, {0, 0.5, 2.5}}}, {.epsilons = 1});
  suite.refuses_data({"histc", {x}}, "must be finite");
  suite.refuses({"histc", {x, 2, 3, 1}}, "in order");
  suite.refuses({"histc", {x, 0}}, "'bins' must be positive");
  suite.refuses({"histogram.bins_tensor", {x, sample({1}, Float32)}}, "at least two edges");
  suite.refuses({"histogramdd", {sample({4, 2}, Float32), Shape{3}}}, "the points have 2 coordinates");
  suite.refuses_data({"bincount", {tensor_of({1, -2}, {2}, Int32)}}, "'self' holds -2");
  suite.refuses({"bincount", {sample({2}, Int32), sample({3}, Float32)}}, "'weights'");
}

const Topic topic("histograms", cases);

}  // namespace
}  // namespace opyard::suite::histograms_topic
