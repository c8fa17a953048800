#include <cmath>
#include <limits>
#include <numbers>

#include "inspect/suite/suite.h"

namespace opyard::suite::complex_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double pi = std::numbers::pi;

/// A vector from its parts, real and imaginary in turn.
Tensor pairs(const Numbers& parts, ScalarType dtype = Complex64) {
  return tensor_of(parts, {std::ssize(parts) / 2}, dtype);
}

void edges(Suite& suite) {
  const Options near{.epsilons = 4};
  suite.check({"abs", {pairs({3e30, -4e30, 3e-30, 4e-30, nan, -inf})}}, {{Float32, {3}, {5e30, 5e-30, inf}}},
              near);
  suite.check({"div.Tensor", {pairs({3e30, 4e30, 1, -1}), pairs({0, 2e30, 0, 0})}},
              {{Complex64, {2}, {2, -1.5, inf, -inf}}}, near);
  suite.check({"sqrt", {pairs({-4, 0.0, -4, -0.0})}}, {{Complex64, {2}, {0, 2, 0, -2}}});
  suite.check({"angle", {pairs({-1, 0.0, -1, -0.0})}}, {{Float32, {2}, {pi, -pi}}}, near);
  suite.check({"angle", {tensor_of({-2, 0, -0.0, nan}, {4})}}, {{Float32, {4}, {pi, 0, pi, nan}}});
  for (const char* name : {"expm1", "log1p"})
    suite.check({name, {pairs({1e-12, 2e-12})}}, {{Complex64, {1}, {1e-12, 2e-12}}}, near);
  suite.check({"pow.Tensor_Scalar", {pairs({0, 0}), 0}}, {{Complex64, {1}, {1, 0}}});
  suite.check({"isnan", {pairs({0, nan, inf, 0})}}, {{Bool, {2}, {1, 0}}});
}

void promotion(Suite& suite) {
  const Value i = Complex<double>(0, 1);
  suite.check({"mul.Scalar", {tensor_of({2}, {1}, Float64), i}}, {{Complex128, {1}, {0, 2}}});
  suite.check({"add.Tensor", {pairs({1, 2}), tensor_of({3}, {}, Float64)}}, {{Complex64, {1}, {4, 2}}});
  suite.check({"sub.Tensor", {pairs({1, 2}), pairs({3, 4})}, {{"alpha", i}}}, {{Complex64, {1}, {5, -1}}});
  suite.check({"eq.Scalar", {pairs({inf, 0}), 1e300}}, {{Bool, {1}, {0}}});
  suite.refuses({"lt.Scalar", {pairs({1, 2}), 0}}, "complex64");
  suite.refuses({"add.Tensor", {tensor_of({1}, {1}), tensor_of({1}, {1})}, {{"alpha", i}}}, "'alpha'");
  suite.refuses({"complex", {tensor_of({1}, {1}), tensor_of({1}, {1}, Float64)}}, "float64");
  suite.refuses({"view_as_complex", {tensor_of({1}, {2, 3})}}, "size 2");
  suite.refuses({"imag", {tensor_of({1}, {1})}}, "float32");
}

/// Enough for threads, and for several buffers in a row.
void large(Suite& suite) {
  const Tensor z = uniform_tensor({37, 2100}, Complex128, -2, 2, 1);
  const Tensor x = uniform_tensor({2100}, Float32, -2, 2, 2);
  const Numbers factors = elements(x);
  Expected product = same_as(z);
  for (std::size_t i = 0; i < product.numbers.size(); ++i)
    product.numbers[i] *= factors[i / 2 % factors.size()];
  suite.check({"mul.Tensor", {z, x}}, {product});
}

void cases(Suite& suite) {
  edges(suite);
  promotion(suite);
  large(suite);
}

const Topic topic("complex", cases);

}  // namespace
}  // namespace opyard::suite::complex_topic
