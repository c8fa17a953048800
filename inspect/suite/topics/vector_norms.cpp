#include <algorithm>
#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::vector_norms_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// The norms of the rows of a matrix.
Expected row_norms(const Tensor& x, double ord) {
  const Numbers all = elements(x);
  return tabulated(x.dtype(), {x.size(0)}, [&](const Shape& row) {
    long double total = 0;
    for (std::int64_t i = 0; i < x.size(1); ++i) {
      const long double size = std::abs(all[row[0] * x.size(1) + i]);
      total = ord == inf ? std::max(total, size) : total + std::pow(size, ord);
    }
    return static_cast<double>(ord == inf ? total : std::pow(total, 1.0L / ord));
  });
}

void check_row_norms(Suite& suite, const Tensor& x, double ord) {
  suite.check({"linalg_vector_norm", {x, ord, Shape{1}}}, {row_norms(x, ord)}, {.epsilons = 8});
}

void cases(Suite& suite) {
  suite.on_every_target([&] {
    for (const double ord : {1.0, 2.0, inf}) {
      for (const Shape& shape : {Shape{3, 700}, Shape{37, 19}, Shape{2, 40000}})
        check_row_norms(suite, uniform_tensor(shape, Float32, -1, 1), ord);
      check_row_norms(suite, sample({5, 300}, Float16), ord);
    }
  });
  // No power of these is in range, but their norms are.
  for (const double ord : {2.0, 3.0, 40.0, -2.0}) {
    check_row_norms(suite, tensor_of({3e30, -4e30, 3e-30, 4e-30, 1, 2}, {3, 2}), ord);
    check_row_norms(suite, tensor_of({3e200, -4e200, 3e-200, 4e-200}, {2, 2}, Float64), std::min(ord, 3.0));
  }
  const Tensor odd = tensor_of({0, 0, inf, 1, nan, inf, 5, 12}, {4, 2});
  suite.check({"linalg_vector_norm", {odd, 2, Shape{1}}}, {{Float32, {4}, {0, inf, nan, 13}}});
  suite.check({"linalg_vector_norm", {odd, inf, Shape{1}}}, {{Float32, {4}, {0, inf, nan, 12}}});
  suite.check({"linalg_vector_norm", {odd, 0, Shape{1}}}, {{Float32, {4}, {0, 2, 2, 2}}});
  suite.check({"norm.Scalar", {sample({0}, Float32)}}, {{Float32, {}, {0}}});
  suite.refuses({"norm.Scalar", {sample({0}, Float32), -1}}, "no element to choose");
  suite.refuses({"norm.Scalar", {sample({2}, Int64)}}, "but it is int64");
  suite.refuses({"linalg_vector_norm", {odd}, {{"dtype", Float16}}}, "cannot hold each value of float32");
  suite.refuses({"renorm", {odd, 0, 0, 1}}, "'p' must be positive");
  suite.refuses({"_weight_norm_interface", {odd, sample({3, 1}, Float32)}}, "each of 4 slices");
}

const Topic topic("vector_norms", cases);

}  // namespace
}  // namespace opyard::suite::vector_norms_topic
