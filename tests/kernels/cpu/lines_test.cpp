// Reductions, softmax, scans and sorts of lines that are short, narrow or end in part of a vector, against
// plain loops.

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::lines_test {
namespace {

using enum ScalarType;

/// The lines lie along dimension 1.
std::vector<Shape> skinny_shapes() {
  return {{70, 2, 1}, {67, 11, 1}, {19, 49, 1}, {5, 131, 1}, {1, 2101, 1}, {1, 2, 131}, {2, 11, 67},
          {35, 3, 2}, {18, 5, 3},  {5, 37, 2},  {5, 37, 3},  {1, 301, 4},  {1, 301, 5}, {1, 131, 19}};
}

/// Whole numbers with many ties, so that sums are exact. `special` is in the first line and in the last.
Tensor small_integers(const Shape& shape, ScalarType dtype, Arrangement arrangement, double special = 1) {
  Numbers numbers =
      elements(uniform_tensor(shape, Float64, is_floating_point(dtype) || dtype == Int8 ? -3 : 0, 4));
  for (double& number : numbers) number = std::floor(number);
  if (is_floating_point(dtype)) numbers[shape[2]] = numbers.back() = special;
  return arranged(shape, dtype, arrangement).copy_(tensor_of(numbers, shape, Float64));
}

/// `map` of each line, in row-major order.
Numbers map_lines(const Tensor& x, const std::function<Numbers(const Numbers&)>& map) {
  const Numbers all = elements(x);
  const std::int64_t inner = x.size(2);
  Numbers results;
  for (std::int64_t start = 0; start < x.size(0) * inner; ++start) {
    Numbers line(x.size(1));
    for (std::int64_t i = 0; i < x.size(1); ++i)
      line[i] = all[(start / inner * x.size(1) + i) * inner + start % inner];
    line = map(line);
    results.resize(x.size(0) * inner * line.size());
    for (std::int64_t i = 0; i < std::ssize(line); ++i)
      results[(start / inner * std::ssize(line) + i) * inner + start % inner] = line[i];
  }
  return results;
}

bool is_below(double a, double b) { return !std::isnan(a) && !(a >= b); }

void check_near(const Tensor& tensor, const Numbers& expected, double tolerance) {
  const Numbers found = elements(tensor);
  REQUIRE(found.size() == expected.size());
  const auto [a, b] = std::ranges::mismatch(found, expected, [&](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= tolerance * (std::abs(y) + 1);
  });
  if (a != found.end()) FAIL("element " << a - found.begin() << " is " << *a << ", not " << *b);
}

void for_skinny_tensors(std::initializer_list<ScalarType> dtypes, double special,
                        const std::function<void(const Tensor&)>& check) {
  for (const Shape& shape : skinny_shapes()) {
    for (const ScalarType dtype : dtypes) {
      for (const Arrangement arrangement : all_arrangements) {
        if (arrangement != Arrangement::RowMajor && dtype != *dtypes.begin()) continue;
        CAPTURE(shape, dtype, arrangement, special);
        check(small_integers(shape, dtype, arrangement, special));
      }
    }
  }
}

TEST_CASE("reductions of skinny tensors are those of their lines") {
  const auto check = [](const Tensor& x) {
    const Numbers sums =
        map_lines(x, [](const Numbers& line) { return Numbers{std::reduce(line.begin(), line.end())}; });
    const Numbers peaks =
        map_lines(x, [](const Numbers& line) { return Numbers{std::ranges::max(line, is_below)}; });
    const Numbers places = map_lines(x, [](const Numbers& line) {
      return Numbers{static_cast<double>(std::ranges::max_element(line, is_below) - line.begin())};
    });
    const Numbers truths = map_lines(
        x, [](const Numbers& line) { return Numbers{std::ranges::count(line, 0) == 0 ? 1.0 : 0.0}; });
    on_every_target([&] {
      check_elements(sum(x, {1}), sums);
      check_elements(amax(x, {1}), peaks);
      check_elements(std::get<1>(max(x, 1)), places);
      check_elements(all(x, 1).view(UInt8), truths);
    });
  };
  for_skinny_tensors({BFloat16, Float16, Float32, Float64, Bool, UInt8, Int8, Int16, Int32, Int64}, NAN,
                     check);
  for_skinny_tensors({Float32}, -INFINITY, check);
}

TEST_CASE("variances and norms of skinny tensors are those of their lines") {
  for_skinny_tensors({Float32, BFloat16}, 1, [](const Tensor& x) {
    const auto squares_around = [](const Numbers& line, double centre) {
      return std::accumulate(line.begin(), line.end(), 0.0,
                             [&](double sum, double y) { return sum + (y - centre) * (y - centre); });
    };
    const Numbers variances = map_lines(x, [&](const Numbers& line) {
      const auto count = static_cast<double>(line.size());
      return Numbers{squares_around(line, std::reduce(line.begin(), line.end()) / count) / (count - 1)};
    });
    const Numbers norms =
        map_lines(x, [&](const Numbers& line) { return Numbers{std::sqrt(squares_around(line, 0))}; });
    on_every_target([&] {
      check_near(var(x, IntList{1}, Scalar(1)), variances, x.dtype() == Float32 ? 2e-7 : 4e-3);
      check_near(linalg_vector_norm(x, 2, IntList{1}), norms, x.dtype() == Float32 ? 2e-7 : 4e-3);
    });
  });
}

TEST_CASE("products in narrow integers wrap, and complex ones turn") {
  for_skinny_tensors({Int8}, 1, [](const Tensor& integers) {
    const Tensor x = integers * 2 + 1;
    const Numbers wrapped = map_lines(x, [](const Numbers& line) {
      std::uint32_t product = 1;
      for (const double factor : line) product *= static_cast<std::int32_t>(factor);
      return Numbers{static_cast<double>(static_cast<std::int32_t>(product))};
    });
    // Powers of i, whose products are exact.
    const auto turned = [](const Tensor& turns) {
      const Tensor quarter = remainder(turns, 4);
      return complex((quarter == 0).to(Float32) - (quarter == 2).to(Float32),
                     (quarter == 1).to(Float32) - (quarter == 3).to(Float32));
    };
    const Tensor z = turned(integers);
    on_every_target([&] {
      for (const ScalarType dtype : {Int8, Int16, Int32})
        check_elements(prod(x, 1, false, dtype),
                       elements(tensor_of(wrapped, {std::ssize(wrapped)}, Int32).to(dtype)));
      CHECK(equal(prod(z, 1), turned(sum(integers, {1}))));
      CHECK(equal(sum(z, {1}), complex(sum(real(z), {1}), sum(imag(z), {1}))));
    });
    CHECK(equal(cumprod(z, 1), turned(cumsum(integers, 1))));
    CHECK(equal(cumsum(z, 1), complex(cumsum(real(z), 1), cumsum(imag(z), 1))));
  });
}

TEST_CASE("softmax of skinny tensors is that of their lines") {
  const auto check = [](const Tensor& x) {
    const double tolerance = x.dtype() == Float64 ? 1e-14 : x.dtype() == Float32 ? 1e-6 : 8e-3;
    const Numbers logs = map_lines(x, [](Numbers line) {
      double total = 0;
      for (const double y : line) total += std::exp(y);
      for (double& y : line) y -= std::log(total);
      return line;
    });
    Numbers shares = logs;
    for (double& y : shares) y = std::exp(y);
    const Tensor y = tensor_of(shares, shape_of(x), x.dtype());
    const Tensor g = small_integers(shape_of(x), x.dtype(), Arrangement::RowMajor);
    const Tensor terms = g.to(Float64) * y.to(Float64);
    const Numbers slopes = elements(terms - y.to(Float64) * sum(terms, {1}, true));
    on_every_target([&] {
      check_near(softmax(x, 1), shares, tolerance);
      check_near(log_softmax(x, 1), logs, tolerance);
      check_near(_softmax_backward_data(g, empty_like(x).copy_(y), 1, x.dtype()), slopes, 2 * tolerance);
    });
  };
  for_skinny_tensors({BFloat16, Float16, Float32, Float64}, -INFINITY, check);
  for_skinny_tensors({Float32}, NAN, check);
}

TEST_CASE("softmax keeps results that are subnormal") {
  on_every_target([] {
    const Tensor x = full({40}, -95.0);
    x.select(0, 3).fill_(0);
    CHECK(std::abs(elements(softmax(x, 0))[39] - std::exp(-95.0)) < 3e-45);
  });
}

TEST_CASE("a running sum keeps the term that follows a cancellation") {
  CHECK(cumsum(tensor({0.0F, 1e30F, -1e30F, 1.0F}), 0)[3].item<float>() == 1);
}

TEST_CASE("scans and sorts of skinny tensors are those of their lines") {
  for_skinny_tensors({BFloat16, Float32, Float64, Int8, Int64}, NAN, [](const Tensor& x) {
    check_elements(cumsum(x, 1), map_lines(x, [](Numbers line) {
                     std::partial_sum(line.begin(), line.end(), line.begin());
                     return line;
                   }));
    check_elements(std::get<1>(cummax(x, 1)), map_lines(x, [](const Numbers& line) {
                     Numbers places(line.size());
                     for (std::size_t i = 0, best = 0; i < line.size(); ++i)
                       places[i] = static_cast<double>(best = is_below(line[i], line[best]) ? best : i);
                     return places;
                   }));
    const auto descending = [](const Numbers& line) {
      Numbers order(line.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, [&](double a, double b) {
        const double left = line[std::lround(a)];
        const double right = line[std::lround(b)];
        return is_below(right, left) || (!is_below(left, right) && a < b);
      });
      return order;
    };
    // Wider keys take more digits.
    const Tensor varied = is_floating_point(x.dtype()) ? x / 3 : x * 1234567;
    for (const Tensor& keys : {x, varied}) {
      const auto [values, order] = sort(keys, 1, true);
      check_elements(order, map_lines(keys, descending));
      check_elements(values, elements(gather(keys, 1, order)));
      check_elements(std::get<1>(topk(keys, x.size(1) / 2, 1)), elements(narrow(order, 1, 0, x.size(1) / 2)));
    }
  });
}

TEST_CASE("equal finds a difference anywhere, and tells neither zeros nor true bytes apart") {
  for (const ScalarType dtype : {Float16, BFloat16, Float32, Float64, Complex128, Int16}) {
    for (const Arrangement arrangement : all_arrangements) {
      CAPTURE(dtype, arrangement);
      const Tensor x = small_integers({3, 5, 211}, Float32, Arrangement::RowMajor).to(dtype);
      const Tensor y = arranged(shape_of(x), dtype, arrangement).copy_(where(x == 0, -x, x));
      CHECK(equal(x, y));
      y.select(0, 2).select(0, 4).select(0, 210).fill_(9);
      CHECK(!equal(x, y));
      if (dtype == Int16) continue;
      x.select(2, 100).fill_(NAN);
      CHECK(!equal(x, x));
    }
  }
  CHECK(equal(full({99}, 2, {UInt8}).view(Bool), ones({99}, {Bool})));
}

TEST_CASE("many searches of one row agree with a count of the elements before") {
  for (const std::int64_t length : {1, 2, 7, 100}) {
    const Tensor row =
        std::get<0>(sort(small_integers({1, length + 1, 1}, Float32, {}).view({-1}).narrow(0, 0, length)));
    const Tensor sought = small_integers({1, 2053, 1}, Float32, {}, NAN).view({-1, 1});
    check_elements(searchsorted(row, sought), elements(sum(logical_not(row >= sought), {1})));
    check_elements(searchsorted(row, sought, false, true), elements(sum(logical_not(row > sought), {1})));
  }
}

}  // namespace
}  // namespace opyard::lines_test
