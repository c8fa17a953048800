#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::linalg_functions_topic {
namespace {

using enum ScalarType;

void matrix_function_cases(Suite& suite) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // These angles take each approximant, and then squarings.
  for (const ScalarType dtype : {Float32, Float64}) {
    for (const double angle : {0x1p-7, 0.25, 0.75, 2.0, 3.5, 40.0}) {
      const double c = std::cos(angle);
      const double s = std::sin(angle);
      suite.check({"linalg_matrix_exp", {tensor_of({0, -angle, angle, 0}, {2, 2}, dtype)}},
                  {{dtype, {2, 2}, {c, -s, s, c}}}, {.epsilons = 4, .scale = 1 + angle});
    }
  }
  suite.check({"linalg_matrix_exp", {tensor_of({0, infinity, -1e300}, {3, 1, 1}, Float64)}},
              {{Float64, {3, 1, 1}, {1, std::nan(""), 0}}});

  const Tensor fibonacci = tensor_of({1, 1, 1, 0}, {2, 2}, Int64);
  suite.check({"linalg_matrix_power", {fibonacci, 10}}, {{Int64, {2, 2}, {89, 55, 55, 34}}});
  suite.check({"linalg_matrix_power", {tensor_of({-1}, {1, 1}), std::numeric_limits<std::int64_t>::min()}},
              {{Float32, {1, 1}, {1}}});
  suite.refuses({"linalg_matrix_power", {fibonacci, -1}}, "int64");

  const Tensor singular = tensor_of({1, 2, 2, 4}, {2, 2});
  suite.check({"linalg_cond", {singular, 1}}, {{Float32, {}, {infinity}}});
  suite.check({"linalg_matrix_norm", {tensor_of({0}, {0, 2}), 2}}, {{Float32, {}, {0}}});
  suite.refuses({"linalg_matrix_norm", {tensor_of({0}, {0, 2}), -2}}, "empty");
  suite.refuses({"linalg_matrix_norm", {singular, 3}}, "'ord'");
  suite.refuses({"linalg_matrix_norm", {singular, 1, Shape{0, -2}}}, "'dim'");
  suite.refuses({"linalg_cond.p_str", {singular, "max"}}, "'p'");
}

const Topic matrix_functions_topic("linalg_functions", matrix_function_cases);

}  // namespace
}  // namespace opyard::suite::linalg_functions_topic
