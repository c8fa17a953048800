#include <cmath>
#include <limits>

#include <opyard/opyard.h>

#include "kernels/samples.h"
#include "support/catch.h"

namespace opyard {
namespace {

using enum ScalarType;

Numbers product_of(const Numbers& a, const Numbers& b, std::size_t m, std::size_t n, std::size_t k) {
  Numbers product(m * n);
  for (std::size_t i = 0; i < m * n; ++i) {
    for (std::size_t j = 0; j < k; ++j) product[i] += a[i / n * k + j] * b[j * n + i % n];
  }
  return product;
}

// Samples are small whole numbers, so even float32 adds their products exactly, in any order.
void check_mm(const Tensor& a, const Tensor& b) {
  CAPTURE(to_string(a.dtype()), shape_of(a), strides_of(a), shape_of(b), strides_of(b));
  const Tensor result = mm(a, b);
  REQUIRE(result.dtype() == a.dtype());
  REQUIRE(shape_of(result) == Shape{a.size(0), b.size(1)});
  check_elements(result, product_of(elements(a), elements(b), a.size(0), b.size(1), a.size(1)));
}

TEST_CASE("mm is right for every dtype and arrangement") {
  const Shape sizes[] = {{2, 3, 4},   {13, 17, 19}, {1, 40, 30}, {40, 1, 30},
                         {30, 40, 1}, {0, 3, 2},    {2, 3, 0}};
  for (const ScalarType dtype : std::span(all_dtypes).subspan(1)) {
    for (const Shape& mnk : sizes) {
      for (const Arrangement left : all_arrangements) {
        for (const Arrangement right : all_arrangements) {
          check_mm(sample({mnk[0], mnk[2]}, dtype, left), sample({mnk[2], mnk[1]}, dtype, right, 2));
        }
      }
    }
  }
}

TEST_CASE("mm takes slices and broadcast rows") {
  for (const ScalarType dtype : {Int32, Float32, Float64}) {
    const Tensor data = sample({1000}, dtype);
    check_mm(make_view(data, {11, 12}, {20, 1}, 3), make_view(data, {12, 13}, {1, 50}, 2));
    check_mm(make_view(data, {11, 12}, {0, 1}, 3), make_view(data, {12, 13}, {1, 1}, 2));
  }
}

TEST_CASE("mm is right at a size that uses threads") {
  for (const ScalarType dtype : {Int64, Float32, Float64}) {
    check_mm(sample({130, 110}, dtype), sample({110, 120}, dtype, Arrangement::ColumnMajor, 2));
  }
}

TEST_CASE("mm does not skip a zero times infinity") {
  for (const std::int64_t size : {2, 20}) {
    const Tensor infinite = tensor_of({std::numeric_limits<double>::infinity()}, {size, size});
    check_elements(mm(tensor_of({0}, {size, size}), infinite), Numbers(size * size, std::nan("")));
  }
}

TEST_CASE("linear maps the last dimension of any input") {
  const Tensor weight = sample({5, 4}, Float32, Arrangement::WithGaps, 2);
  const Tensor bias = sample({5}, Float32, {}, 3);
  for (const Shape& shape : {Shape{4}, Shape{3, 4}, Shape{2, 3, 4}, Shape{2, 0, 1, 4}}) {
    for (const Arrangement arrangement : all_arrangements) {
      const Tensor input = sample(shape, Float32, arrangement);
      CAPTURE(shape, strides_of(input));
      Shape result_shape = shape;
      result_shape.back() = 5;
      Numbers expected = product_of(elements(input), elements(t(weight)), input.numel() / 4, 5, 4);
      check_elements(linear(input, weight), expected);

      const Numbers biases = elements(bias, result_shape);
      for (std::size_t i = 0; i < expected.size(); ++i) expected[i] += biases[i];
      CHECK(shape_of(linear(input, weight, bias)) == result_shape);
      check_elements(linear(input, weight, bias), expected);
    }
  }
}

TEST_CASE("linear takes a 1-dim weight, no features, and a row of biases") {
  check_elements(linear(ones({2, 3}), ones({3})), {3, 3});
  CHECK(shape_of(linear(ones({2, 3}), ones({3}))) == Shape{2});
  check_elements(linear(ones({2, 1, 0}), ones({1, 0}), ones({1})), {1, 1});
  CHECK(shape_of(linear(ones({3}), ones({2, 3}), ones({1, 2}))) == Shape{2});
}

TEST_CASE("matrix errors name the operator and the argument") {
  const Tensor x = ones({2, 3});
  const Tensor flags = ones({2, 2}, {.dtype = Bool});
  CHECK_ERROR(ArgumentError, mm(x, ones({3})), "aten::mm", "'mat2' must be a matrix", "[3]");
  CHECK_ERROR(ArgumentError, mm(x, x), "aten::mm", "[2, 3]", "a row for each column");
  CHECK_ERROR(ArgumentError, mm(flags, x), "'self' is bool", "'mat2' is float32");
  CHECK_ERROR(ArgumentError, mm(flags, flags), "aten::mm", "bool");
  CHECK_ERROR(ArgumentError, linear(ones({}), x), "aten::linear", "'input'");
  CHECK_ERROR(ArgumentError, linear(x, ones({3, 2})), "aten::linear", "'weight'", "[out_features, 3]",
              "[3, 2]");
  CHECK_ERROR(ArgumentError, linear(x, x, ones({3})), "aten::linear", "'bias'", "[3]", "[2, 2]");
  CHECK_ERROR(ArgumentError, linear(x, x, flags), "aten::linear", "'bias' is bool");
  CHECK_ERROR(Error, linear(x, ones({2, 3}, {.device = DeviceType::Meta})), "aten::linear", "'input'",
              "'weight'");
}

}  // namespace
}  // namespace opyard
