#include <cmath>

#include "inspect/suite/suite.h"

namespace opyard::suite::products_topic {
namespace {

using enum ScalarType;

/// Mostly zeros, so that every dtype holds the sums of products exactly.
Tensor sparse_factor(const Shape& shape, ScalarType dtype, std::int64_t period) {
  Numbers numbers(count_of(shape));
  for (std::size_t i = 0; i < numbers.size(); i += period) numbers[i] = 1 + static_cast<double>(i % 2);
  numbers.back() = 1;
  return tensor_of(numbers, shape, dtype);
}

void check_long_vectors(Suite& suite, ScalarType dtype, std::int64_t rows, std::int64_t length) {
  const Tensor matrix = sparse_factor({rows, length}, dtype, length / 5 + 1);
  const Tensor vector = sparse_factor({length}, dtype, 3);
  const Numbers a = elements(matrix);
  const Numbers b = elements(vector);
  Numbers sums(rows);
  for (std::size_t i = 0; i < a.size(); ++i) sums[i / length] += a[i] * b[i % length];
  suite.check({"dot", {make_view(matrix, {length}, {1}, 0), vector}}, {{dtype, {}, {sums[0]}}});
  suite.check({"mv", {matrix, vector}}, {{dtype, {rows}, sums}});
  for (double& sum : sums) sum = 3 + 2 * sum;
  suite.check({"addmv", {tensor_of({1}, {rows}, dtype), matrix, vector}, {{"beta", 3}, {"alpha", 2}}},
              {{dtype, {rows}, sums}});
}

void check_unread_terms(Suite& suite) {
  const double nan = std::nan("");
  const auto half = [](double value, const Shape& shape) { return tensor_of({value}, shape, Float16); };
  suite.check({"addmv", {half(nan, {2}), half(1, {2, 40}), half(1, {40})}, {{"beta", 0}}},
              {{Float16, {2}, {40, 40}}});
  suite.check({"addmv", {half(1, {2}), half(nan, {2, 40}), half(1, {40})}, {{"alpha", 0}}},
              {{Float16, {2}, {1, 1}}});
  suite.check({"baddbmm", {half(nan, {}), half(1, {2, 1, 3}), half(1, {2, 3, 1})}, {{"beta", 0}}},
              {{Float16, {2, 1, 1}, {3, 3}}});
  suite.check({"addbmm", {half(nan, {}), half(1, {2, 1, 3}), half(1, {2, 3, 1})}, {{"beta", 0}}},
              {{Float16, {1, 1}, {6}}});
  suite.check({"addr", {half(nan, {}), half(2, {1}), half(3, {1})}, {{"beta", 0}}}, {{Float16, {1, 1}, {6}}});
  // A sum in float16 would stall at 2048.
  suite.check({"dot", {half(1, {5000}), half(1, {5000})}}, {{Float16, {}, {5000}}});
}

void check_product_refusals(Suite& suite) {
  const auto of = [](const Shape& shape, ScalarType dtype = Float32) { return sample(shape, dtype); };
  suite.refuses({"dot", {of({2}), of({3})}}, "'self' has 2 elements and 'tensor' has 3");
  suite.refuses({"dot", {of({2}, Bool), of({2}, Bool)}}, "must hold numbers");
  suite.refuses({"vdot", {of({2}), of({2, 1})}}, "'other' must be a vector");
  suite.refuses({"mv", {of({2, 3}), of({2})}}, "'vec' needs 3 elements");
  suite.refuses({"addmv", {of({3}), of({2, 3}), of({3})}}, "does not broadcast");
  suite.refuses({"baddbmm", {of({}), of({2, 1, 1}), of({1, 1, 1})}}, "[B, M, K] and [B, K, N]");
  suite.refuses({"addr", {of({}, Int32), of({2}, Int32), of({2}, Int32)}, {{"alpha", 0.5}}}, "whole number");
  suite.refuses({"linalg_cross", {of({2, 4}), of({2, 4})}}, "the size 3");
  suite.refuses({"cross", {of({2, 4}), of({2, 4})}}, "needs a dimension of size 3");
  suite.refuses({"trace", {of({2})}}, "must be a matrix");
}

void product_cases(Suite& suite) {
  suite.on_every_target([&] {
    for (const ScalarType dtype : std::span(all_dtypes).subspan(1)) check_long_vectors(suite, dtype, 35, 91);
  });
  // These reach threads.
  check_long_vectors(suite, BFloat16, 2100, 40);
  check_long_vectors(suite, Float32, 1, 70001);
  check_unread_terms(suite);
  suite.check({"linalg_cross", {tensor_of({1, 2, 3}, {30000, 3}), tensor_of({4, 5, 7}, {1, 3})}},
              {{Float32, {30000, 3}, elements(tensor_of({-1, 5, -3}, {30000, 3}))}});
  check_product_refusals(suite);
}

const Topic product_topic("products", product_cases);

}  // namespace
}  // namespace opyard::suite::products_topic
