#include <algorithm>
#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::distances_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Enough rows for threads.
void check_many_rows(Suite& suite, double p) {
  constexpr std::int64_t rows = 270;
  const Tensor x = sample({rows, 3}, Float32);
  const Numbers all = elements(x);
  const Expected square = tabulated(Float32, {rows, rows}, [&](const Shape& at) {
    double total = 0;
    for (std::int64_t k = 0; k < 3; ++k)
      total += std::pow(std::abs(all[at[0] * 3 + k] - all[at[1] * 3 + k]), p);
    return std::pow(total, 1 / p);
  });
  Expected pairs{Float32, {rows * (rows - 1) / 2}};
  for (std::int64_t i = 0; i < rows * rows; ++i) {
    if (i / rows < i % rows) pairs.numbers.push_back(square.numbers[i]);
  }
  suite.check({"cdist", {x, x, p}}, {square}, {.epsilons = 8});
  suite.check({"pdist", {x, p}}, {pairs}, {.epsilons = 8});
}

void cases(Suite& suite) {
  for (const double p : {2.0, 3.0}) check_many_rows(suite, p);
  suite.on_every_target([&] {
    // The rows differ by 1 and 2 in turn, in whole vectors and a rest.
    Numbers numbers = elements(tensor_of({1, -2}, {2, 150}));
    std::fill_n(numbers.begin() + 150, 150, 0);
    const Tensor two = tensor_of(numbers, {2, 150});
    for (const auto& [p, distance] :
         {std::pair{0.0, 150.0}, {1, 225}, {2, std::sqrt(375)}, {3, std::cbrt(675)}, {inf, 2}})
      suite.check({"pdist", {two, p}}, {{Float32, {1}, {distance}}}, {.epsilons = 4});
    const Expected signs =
        tabulated(Float32, {2, 150}, [](const Shape& at) { return at[0] == at[1] % 2 ? 3 : -3; });
    suite.check({"_pdist_backward", {tensor_of({3}, {1}), two, 1.0, tensor_of({225}, {1})}}, {signs});
  });
  const Tensor x = tensor_of({1, 2, nan, 0, inf, 0}, {3, 2});
  suite.check({"pdist", {x, inf}}, {{Float32, {3}, {nan, inf, nan}}});
  suite.check({"cosine_similarity", {tensor_of({0, 0, 3e30, 0}, {2, 2}), tensor_of({2e30, 0}, {2})}},
              {{Float32, {2}, {0, 1}}});
  for (const double unit : {1e30, 1e-30}) {
    if (!suite.device().is_cpu()) break;
    const Tensor far = tensor_of({3 * unit, 4 * unit, 0, 0}, {2, 2});
    suite.check({"pdist", {far, 2.0}}, {{Float32, {1}, {5 * unit}}}, {.epsilons = 4});
    suite.check({"pdist", {far, 3.0}}, {{Float32, {1}, {std::cbrt(91) * unit}}}, {.epsilons = 4});
  }
  suite.refuses({"pdist", {x, -1.0}}, "'p' must be 0 or more");
  suite.refuses({"cdist", {x, sample({3, 3}, Float32)}}, "rows of one length");
  suite.refuses({"cdist", {sample({2, 1, 1}, Float32), sample({3, 1, 1}, Float32)}}, "do not broadcast");
  suite.refuses({"_pdist_backward", {sample({2}, Float32), x, 2.0, sample({3}, Float32)}}, "'grad_output'");
}

const Topic topic("distances", cases);

}  // namespace
}  // namespace opyard::suite::distances_topic
