#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "inspect/suite/suite.h"

namespace opyard::suite::scans_and_sorts_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// The distance between neighbours along `dim`, in row-major order.
std::int64_t step_of(const Shape& shape, std::int64_t dim) {
  return count_of({shape.begin() + dim + 1, shape.end()});
}

void check_cumsum(Suite& suite, const Tensor& x, std::int64_t dim) {
  Expected sums = same_as(x);
  if (!is_floating_point(x.dtype())) sums.dtype = Int64;
  const std::int64_t step = step_of(sums.shape, dim);
  for (std::int64_t i = 0; i < x.numel(); ++i) {
    if (i / step % x.size(dim) > 0) sums.numbers[i] += sums.numbers[i - step];
  }
  suite.check({"cumsum", {x, dim}}, {sums});
}

/// The first `count` values and indices of a stable sort.
std::vector<Expected> sorted(const Tensor& x, std::int64_t dim, bool descending, std::int64_t count) {
  Shape shape = shape_of(x);
  shape[dim] = count;
  Expected values{x.dtype(), shape, Numbers(count_of(shape))};
  Expected indices{Int64, shape, values.numbers};
  const Numbers all = elements(x);
  const std::int64_t step = step_of(shape, dim);
  Shape order(x.size(dim));
  for (std::int64_t line = 0; line * x.size(dim) < x.numel(); ++line) {
    const double* const first = &all[line / step * step * x.size(dim) + line % step];
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::int64_t i, std::int64_t j) {
      const double a = first[(descending ? j : i) * step];
      const double b = first[(descending ? i : j) * step];
      if (a == b || (std::isnan(a) && std::isnan(b))) return i < j;
      return a < b || std::isnan(b);
    });
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t place = (line / step * count + i) * step + line % step;
      values.numbers[place] = first[order[i] * step];
      indices.numbers[place] = static_cast<double>(order[i]);
    }
  }
  return {values, indices};
}

void check_sorts(Suite& suite, const Tensor& x, std::int64_t dim, bool descending) {
  suite.check({"sort", {x, dim, descending}}, sorted(x, dim, descending, x.size(dim)));
  if (x.dtype() == Bool) return;
  const std::int64_t k = (x.size(dim) + 9) / 10;
  suite.check({"topk", {x, k, dim, descending}}, sorted(x, dim, descending, k));
}

/// `x` is a matrix, whose rows are searched.
void check_median(Suite& suite, const Tensor& x) {
  const std::int64_t length = x.size(1);
  const std::vector<Expected> order = sorted(x, 1, false, length);
  std::vector<Expected> medians{{x.dtype(), {x.size(0)}}, {Int64, {x.size(0)}}};
  for (std::int64_t first = 0; first < x.numel(); first += length) {
    std::int64_t place = first;
    while (place < first + length && !std::isnan(order[0].numbers[place])) ++place;
    if (place == first + length) place = first + (length - 1) / 2;
    for (const int i : {0, 1}) medians[i].numbers.push_back(order[i].numbers[place]);
  }
  suite.check({"median.dim", {x, 1}}, medians);
}

void check_medians(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    if (dtype == Bool) continue;
    for (const std::int64_t length : {1, 2, 12, 13, 600}) check_median(suite, sample({5, length}, dtype));
    if (!is_floating_point(dtype)) continue;
    for (const std::int64_t length : {5, 30})
      check_median(suite, tensor_of({1, inf, -nan, 0, nan}, {1, length}, dtype));
  }
  check_median(suite, uniform_tensor({300, 70}, Float32, -1, 1));
  check_median(suite, tensor_of({3}, {1, 20}));
  // Long lines are sampled. Their median lies between the bounds, is either of them, or is missed.
  check_median(suite, uniform_tensor({1, 70001}, Float32, -1, 1));
  for (const Numbers& period : {Numbers{3}, Numbers{0, 1}, Numbers{1, 0, 1, 0, 1}})
    check_median(suite, tensor_of(period, {1, 8193}, Int16));
  for (const double outlier : {-inf, inf, nan}) {
    Numbers numbers = elements(sample({8192}, Float64));
    for (std::size_t i = 0; i < numbers.size() / 16; ++i) numbers[16 * i + i % 16] = outlier;
    check_median(suite, tensor_of(numbers, {1, 8192}, Float64));
  }

  const Tensor x = tensor_of({5, 1, 2, 4, 3, 6}, {2, 3});
  suite.check({"median", {x}}, {{Float32, {}, {3}}});
  suite.check({"median", {tensor_of({1, nan, 2}, {3})}}, {{Float32, {}, {nan}}});
  suite.check({"median", {sample({0, 2}, Float16)}}, {{Float16, {}, {nan}}});
  suite.check({"median.dim", {x, 0, true}}, {{Float32, {1, 3}, {4, 1, 2}}, {Int64, {1, 3}, {1, 0, 0}}});
  suite.check({"median.dim", {tensor_of({7}, {}), -1}}, {{Float32, {}, {7}}, {Int64, {}, {0}}});
  suite.check({"median.dim", {sample({0, 2}, Int8), 1}}, {{Int8, {0}}, {Int64, {0}}});
  suite.refuses({"median", {sample({0}, Int32)}}, "no element to choose");
  suite.refuses({"median.dim", {sample({0, 2}, Float32), 0}}, "no element to choose");
  suite.refuses({"median", {sample({2}, Bool)}}, "but it is bool");
}

void check_arguments(Suite& suite) {
  const Tensor x = tensor_of({1.5, 100, 100}, {3});
  suite.check({"cumsum", {x, -1}, {{"dtype", Int8}}}, {{Int8, {3}, {1, 101, -55}}});
  suite.check({"cumsum", {tensor_of({0x1p24, 1, 1}, {3}), 0}},
              {{Float32, {3}, {0x1p24, 0x1p24, 0x1p24 + 2}}});
  suite.check({"topk", {x, 0}}, {{Float32, {0}}, {Int64, {0}}});
  suite.check({"topk", {x, 3}}, {{Float32, {3}, {100, 100, 1.5}}, {Int64, {3}, {1, 2, 0}}});

  suite.check({"sort.stable", {x}, {{"stable", Value()}, {"descending", true}}}, sorted(x, 0, true, 3));

  const Tensor single = tensor_of({7}, {}, Int16);
  suite.check({"cumsum", {single, 0}}, {{Int64, {}, {7}}});
  suite.check({"sort", {single}}, {{Int16, {}, {7}}, {Int64, {}, {0}}});
  suite.check({"topk", {single, 1}}, {{Int16, {}, {7}}, {Int64, {}, {0}}});

  suite.refuses({"cumsum", {x, 1}}, "out of the range -1 to 0");
  suite.refuses({"cumsum", {x, 0}, {{"dtype", Bool}}}, "'dtype' cannot be bool");
  suite.refuses({"sort", {x, -2}}, "out of the range -1 to 0");
  suite.refuses({"topk", {x, 4}}, "'k' is 4, but must be from 0 to 3");
  suite.refuses({"topk", {x, -1}}, "'k' is -1");
  suite.refuses({"topk", {sample({2}, Bool), 1}}, "but it is bool");
}

void cases(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    for (const Shape& shape : {Shape{2, 3, 4}, Shape{3, 131}, Shape{0, 2}}) {
      const Tensor x = sample(shape, dtype);
      for (std::int64_t dim = 0; dim < x.dim(); ++dim) {
        check_cumsum(suite, x, dim);
        for (const bool descending : {false, true}) check_sorts(suite, x, dim, descending);
      }
    }
    if (!is_floating_point(dtype)) continue;
    for (const std::int64_t length : {9, 200}) {
      const Tensor x = tensor_of({1, -inf, 0.0, nan, -0.0, inf, -nan, -1e-7, 0.0}, {length}, dtype);
      for (const bool descending : {false, true}) check_sorts(suite, x, 0, descending);
    }
  }
  for (const std::int64_t dim : {0, 1}) check_cumsum(suite, sample({33, 2051}, Float32), dim);
  check_sorts(suite, uniform_tensor({33, 2051}, Float32, -1, 1), 1, true);
  check_sorts(suite, sample({2, 45}, Float64), 1, false);
  check_arguments(suite);
  check_medians(suite);
}

const Topic topic("scans_and_sorts", cases);

}  // namespace
}  // namespace opyard::suite::scans_and_sorts_topic
