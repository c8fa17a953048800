#include <algorithm>
#include <cmath>
#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::softmax_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();

Expected reference(const Tensor& self, std::int64_t dim, bool logarithm, ScalarType dtype) {
  Numbers x = elements(self);
  const Shape shape = shape_of(self);
  if (dim < 0) dim += self.dim();
  const std::int64_t length = shape.empty() ? 1 : shape[dim];
  const std::int64_t step = shape.empty() ? 1 : count_of(Shape(shape.begin() + dim + 1, shape.end()));
  for (std::int64_t line = 0; line * length < self.numel(); ++line) {
    double* const first = &x[line / step * length * step + line % step];
    double top = -inf;
    for (std::int64_t i = 0; i < length; ++i) top = std::max(top, first[i * step]);
    long double sum = 0;
    for (std::int64_t i = 0; i < length; ++i) sum += std::exp(first[i * step] - top);
    for (std::int64_t i = 0; i < length; ++i) {
      const double shifted = first[i * step] - top;
      first[i * step] = logarithm ? shifted - std::log(static_cast<double>(sum)) : std::exp(shifted) / sum;
    }
  }
  return {dtype, shape, x};
}

void check_both(Suite& suite, const Tensor& x, std::int64_t dim) {
  const double epsilons = element_size(x.dtype()) == 2 ? 1 : 16;
  suite.check({"_softmax", {x, dim, false}}, {reference(x, dim, false, x.dtype())}, {.epsilons = epsilons});
  suite.check({"_log_softmax", {x, dim, false}}, {reference(x, dim, true, x.dtype())},
              {.epsilons = epsilons, .scale = 1});
}

void check_loops(Suite& suite, ScalarType dtype) {
  for (const std::int64_t length : {1, 3, 23, 32, 77}) {
    check_both(suite, uniform_tensor({3, length}, dtype, -4, 4), -1);
    check_both(suite, uniform_tensor({2, 5, length}, dtype, -4, 4), 1);
  }
  // Each line of 27 has one special element, or nothing else.
  for (const double special : {inf, -inf, std::nan(""), 6e4, -6e4}) {
    Numbers numbers(28, 1);
    numbers[0] = special;
    for (const std::int64_t dim : {0, 1}) {
      check_both(suite, tensor_of(numbers, {27, 27}, dtype), dim);
      check_both(suite, tensor_of({special}, {2, 27}, dtype), dim);
    }
  }
}

void cases(Suite& suite) {
  suite.on_every_target([&] {
    for (const ScalarType dtype : {Float32, Float64}) check_loops(suite, dtype);
  });
  for (const ScalarType dtype : {Float16, BFloat16}) check_loops(suite, dtype);
  check_both(suite, uniform_tensor({}, Float32, -4, 4), 0);
  check_both(suite, uniform_tensor({2, 0, 3}, Float32, -4, 4), 1);
  check_both(suite, uniform_tensor({2, 2100}, BFloat16, -4, 4), 1);

  // Threads share rows, and panels of columns. Long sums stay accurate.
  const auto check_large = [&](const Shape& shape, std::int64_t dim, ScalarType dtype) {
    const Tensor x = uniform_tensor(shape, dtype, -4, 4);
    suite.check({"_softmax", {x, dim, false}}, {reference(x, dim, false, dtype)},
                {.epsilons = dtype == Float32 ? 16.0 : 1.0, .needs_strides = true});
  };
  check_large({7001, 10}, 1, Float32);
  check_large({701, 101}, 1, Float16);
  check_large({2, 35001}, 1, Float32);
  check_large({35001, 2}, 0, Float32);
  check_large({33, 2101}, 0, Float32);

  const Tensor whole = uniform_tensor({4, 5}, Int32, -3, 3);
  const Tensor real = uniform_tensor({4, 5}, Float32, -3, 3);
  for (const bool logarithm : {false, true}) {
    const std::string name = logarithm ? "log_softmax" : "softmax";
    const Options options{.epsilons = 16, .scale = 1};
    suite.check({name + ".int", {real, 0}}, {reference(real, 0, logarithm, Float32)}, options);
    suite.check({name + ".int", {whole, 1, Float64}}, {reference(whole, 1, logarithm, Float64)}, options);
    suite.refuses({name + ".int", {whole, 1}}, "must be floating point, not int32");
    suite.refuses({name + ".int", {real, 2}}, "'dim'");
    suite.refuses({"_" + name, {real, 0, true}}, "'half_to_float'");
  }
}

const Topic topic("softmax", cases);

}  // namespace
}  // namespace opyard::suite::softmax_topic
