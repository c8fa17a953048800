// Sliding windows have their cases in pooling.cpp, beside those of means.

#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::max_pooling_topic {
namespace {

using enum ScalarType;

/// Windows that fill vectors, with ties, a NaN, and nothing above the lowest number.
void check_wide_windows(Suite& suite, ScalarType dtype, std::int64_t width) {
  const double lowest = -std::numeric_limits<double>::infinity();
  Numbers x(2 * 3 * width, lowest);
  x[width - 1] = x[width - 2] = x[3 * width] = 7;
  x[width + 1] = x[5 * width - 1] = std::nan("");
  x[width + 2] = 9;
  const auto at = [&](std::int64_t windows, std::int64_t more) {
    return static_cast<double>(windows * width + more);
  };
  suite.check(
      {"adaptive_max_pool2d", {tensor_of(x, {1, 2, 3 * width}, dtype), Shape{1, 3}}},
      {{dtype, {1, 1, 3}, {7, std::nan(""), lowest}}, {Int64, {1, 1, 3}, {at(1, -2), at(5, -1), at(2, 0)}}});
}

void cases(Suite& suite) {
  suite.on_every_target([&] {
    for (const std::int64_t width : {4, 7, 37}) {
      for (const ScalarType dtype : {Float32, Float64}) check_wide_windows(suite, dtype, width);
    }
  });
  const double nan = std::nan("");
  const Tensor x = tensor_of({5, 5, nan, 1, nan, 0, 2}, {1, 1, 7});
  suite.check({"adaptive_max_pool2d", {x, Shape{1, 3}}},
              {{Float32, {1, 1, 3}, {nan, nan, nan}}, {Int64, {1, 1, 3}, {2, 4, 4}}});
  // The windows start at 0, at 2 or 3, and at 5, wherever the sample lies.
  const auto check_fractions = [&](double sample, double value, double index) {
    suite.check({"fractional_max_pool2d", {x, Shape{1, 2}, Shape{1, 3}, tensor_of({sample, 0}, {1, 1, 2})}},
                {{Float32, {1, 1, 3}, {5, value, 2}}, {Int64, {1, 1, 3}, {0, index, 6}}});
  };
  check_fractions(0, nan, 2);
  check_fractions(0.25, nan, 4);
  check_fractions(nan, 5, 0);
  check_fractions(-1e30, 5, 0);
  const Tensor samples = sample({1, 1, 2}, Float32);
  suite.refuses({"fractional_max_pool2d", {x, Shape{1, 2}, Shape{1, 7}, samples}}, "too small");
  suite.refuses({"fractional_max_pool2d", {x, Shape{1, 2}, Shape{1, 3}, sample({1, 2}, Float32)}},
                "'random_samples'");

  const Tensor values = tensor_of({1, 2, 3}, {1, 1, 3});
  const Tensor indices = tensor_of({3, 0, 3}, {1, 1, 3}, Int64);
  suite.check({"max_unpool2d", {values, indices, Shape{2, 2}}}, {{Float32, {1, 2, 2}, {2, 0, 0, 3}}});
  suite.refuses_data({"max_unpool2d", {values, indices, Shape{1, 3}}}, "from 0 to 2");
  suite.refuses_data({"max_unpool2d", {values, tensor_of({-1}, {1, 1, 3}, Int64), Shape{2, 2}}},
                     "from 0 to 3");
  suite.refuses_data({"adaptive_max_pool2d_backward", {values, values, indices}}, "from 0 to 2");
  suite.refuses({"max_unpool2d", {values, indices, Shape{-2, -2}}}, "negative");
}

const Topic topic("max_pooling", cases);

}  // namespace
}  // namespace opyard::suite::max_pooling_topic
