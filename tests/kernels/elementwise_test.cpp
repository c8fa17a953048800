// What the element-wise table leaves out: the planner's cases, promotion, limits, and errors.

#include <cmath>
#include <limits>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Checks `result` against `function` of the broadcast inputs, each first stored in the result's dtype.
void check_binary(const Tensor& result, const Tensor& a, const Tensor& b,
                  double (*function)(double, double)) {
  Numbers expected = elements(a, result.sizes());
  const Numbers others = elements(b, result.sizes());
  const ScalarType dtype = result.dtype();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i] = function(stored_as(dtype, expected[i]), stored_as(dtype, others[i]));
  }
  check_elements(result, expected);
}

void check_add_and_mul(const Tensor& a, const Tensor& b) {
  check_binary(add(a, b), a, b, [](double x, double y) { return x + y; });
  check_binary(add(a, b, 3), a, b, [](double x, double y) { return x + 3 * y; });
  check_binary(mul(a, b), a, b, [](double x, double y) { return x * y; });
}

void check_unary(const Tensor& result, const Tensor& input, double (*function)(double)) {
  REQUIRE(shape_of(result) == shape_of(input));
  Numbers expected = elements(input);
  for (double& number : expected) number = function(number);
  check_elements(result, expected);
}

void check_relu_and_scalars(const Tensor& a) {
  check_unary(add(a, 5, 3), a, [](double x) { return x + 15; });
  check_unary(mul(a, -7), a, [](double x) { return x * -7; });
  if (a.dtype() != Bool) check_unary(relu(a), a, [](double x) { return x < 0 ? 0 : x; });
}

TEST_CASE("inputs broadcast, whatever their strides") {
  const Shape cases[][3] = {
      {{}, {}, {}},
      {{5, 1}, {37}, {5, 37}},
      {{70, 3}, {3}, {70, 3}},
      {{3, 1, 4}, {2, 1}, {3, 2, 4}},
      {{}, {2, 19}, {2, 19}},
      {{2, 19}, {1, 1, 1}, {1, 2, 19}},
      {{2, 0, 3}, {1, 3}, {2, 0, 3}},
      {{67, 45}, {67, 45}, {67, 45}},
      {{2, 2100}, {2, 1}, {2, 2100}},
      {{2, 1, 3, 1, 2, 2, 3}, {2, 1, 2, 2, 1, 3}, {2, 2, 3, 2, 2, 2, 3}},
  };
  for (const auto& shapes : cases) {
    for (const ScalarType dtype : {Int8, Float16, Float32}) {
      for (const Arrangement left : all_arrangements) {
        const Tensor a = sample(shapes[0], dtype, left);
        CAPTURE(to_string(dtype), shapes[0], strides_of(a));
        check_relu_and_scalars(a);
        for (const Arrangement right : all_arrangements) {
          const Tensor b = sample(shapes[1], dtype, right, 2);
          CAPTURE(shapes[1], strides_of(b));
          REQUIRE(shape_of(add(a, b)) == shapes[2]);
          check_add_and_mul(a, b);
        }
      }
    }
  }
}

TEST_CASE("tensors large enough for threads are right") {
  for (const Arrangement arrangement : all_arrangements) {
    const Tensor a = sample({331, 307}, Float32, arrangement);
    check_relu_and_scalars(a);
    check_add_and_mul(a, sample({331, 307}, Float32, {}, 2));
    check_add_and_mul(sample({331, 1}, BFloat16, {}, 2), a);
  }
}

TEST_CASE("every pair of dtypes is computed in the promoted one") {
  for (const ScalarType left : all_dtypes) {
    for (const ScalarType right : all_dtypes) {
      CAPTURE(to_string(left), to_string(right));
      const Tensor a = sample({41}, left);
      const Tensor b = sample({41}, right, {}, 2);
      CHECK(add(a, b).dtype() == mul(b, a).dtype());
      check_add_and_mul(a, b);
    }
  }
}

TEST_CASE("promotion follows PyTorch") {
  const auto promoted = [](const Shape& a, ScalarType left, const Shape& b, ScalarType right) {
    return add(sample(a, left), sample(b, right)).dtype();
  };
  CHECK(promoted({2}, UInt8, {2}, Int8) == Int16);
  CHECK(promoted({2}, Float16, {2}, BFloat16) == Float32);
  CHECK(promoted({2}, Int64, {2}, Float16) == Float16);
  CHECK(promoted({2}, Bool, {2}, UInt8) == UInt8);
  CHECK(promoted({2}, Int32, {1}, Int64) == Int64);

  SECTION("a 0-dim tensor counts only from a higher category") {
    CHECK(promoted({2}, Int32, {}, Int64) == Int32);
    CHECK(promoted({}, Float64, {2}, Float16) == Float16);
    CHECK(promoted({2}, Int64, {}, Float64) == Float64);
    CHECK(promoted({}, Int32, {}, Int64) == Int64);
  }
  SECTION("so does a Scalar") {
    CHECK(add(sample({}, Int8), 1000).dtype() == Int8);
    CHECK(add(sample({2}, Int64), 0.5).dtype() == Float32);
    CHECK(mul(sample({}, Float16), 0.5).dtype() == Float16);
    CHECK(mul(sample({2}, Bool), 2).dtype() == Int64);
    CHECK(mul(sample({2}, Bool), true).dtype() == Bool);
  }
}

TEST_CASE("integers wrap") {
  constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  on_every_target([&] {
    const Tensor x = mul(ones({19}, {.dtype = Int64}), highest);
    const Tensor next = add(x, 1);
    const Tensor square = mul(x, x);
    for (int i = 0; i < 19; ++i) {
      CHECK(next.data<std::int64_t>()[i] == -highest - 1);
      CHECK(square.data<std::int64_t>()[i] == 1);
    }
  });
}

TEST_CASE("integer division and powers are defined at their limits") {
  on_every_target([] {
    const Tensor lowest = tensor_of({-0x1p63}, {19}, Int64);
    check_elements(div(lowest, -1, "floor"), Numbers(19, -0x1p63));
    check_elements(remainder(lowest, -1), Numbers(19, 0));
    check_elements(abs(lowest), Numbers(19, -0x1p63));
    check_elements(pow(tensor_of({1, -1, -1, 2, 0}, {5}, Int32), tensor_of({-4, -3, -2, -1, -1}, {5}, Int32)),
                   {1, -1, 1, 0, 0});
    CHECK(pow(tensor_of({3}, {1}, Int64), 39).data<std::int64_t>()[0] == 4052555153018976267);
  });
}

TEST_CASE("some Scalar exponents have loops of their own") {
  const Tensor x = tensor_of({4, 0.25, -inf}, {3});
  check_elements(pow(x, 2), {16, 0.0625, inf});
  check_elements(pow(x, -1), {0.25, 4, 0});
  check_elements(pow(x, 4), {256, 0x1p-8, inf});
  check_elements(pow(x, 0.5), {2, 0.5, nan});
  check_elements(pow(x, -0.5), {0.5, 2, nan});
  check_elements(pow(tensor_of({0, 1}, {2}, Bool), false), {1, 1});
  check_elements(pow(tensor_of({0, 1}, {2}, Bool), true), {0, 1});
}

TEST_CASE("zeros keep their signs") {
  on_every_target([] {
    const auto is_negative = [](const Tensor& zeros) { return std::signbit(elements(zeros).back()); };
    CHECK(is_negative(neg(tensor_of({0}, {19}))));
    CHECK_FALSE(is_negative(abs(tensor_of({-0.0}, {19}))));
    CHECK(is_negative(ceil(tensor_of({-0.5}, {19}))));
    CHECK(is_negative(floor(tensor_of({-0.0}, {19}))));
    CHECK(is_negative(round(tensor_of({-0.25}, {19}))));
    CHECK(is_negative(trunc(tensor_of({-0.5}, {19}))));
    CHECK(is_negative(div(tensor_of({0}, {19}), -2, "floor")));
  });
}

TEST_CASE("bounds and branches are promoted, but limits and fill values are not") {
  const Tensor x = tensor_of({-5, 5}, {2}, Int8);
  const Tensor mask = tensor_of({1, 0}, {2}, Bool);
  check_elements(clamp(x, std::nullopt, 0.5), {-5, 0.5});
  CHECK(clamp(x, tensor_of({0}, {}, Float64), tensor_of({1}, {2}, Float16)).dtype() == Float16);
  CHECK(where(tensor_of({1}, {2}, UInt8), x, tensor_of({1}, {}, Int64)).dtype() == Int8);
  CHECK(elements(hardtanh(x, -1.5, 2.5)) == Numbers{-1, 2});
  CHECK(elements(masked_fill(x, mask, 2.7)) == Numbers{2, 5});
  CHECK(elements(lt(x, -4.5)) == Numbers{1, 0});
  CHECK(elements(eq(tensor_of({0.1}, {2}, Float16), 0.1)) == Numbers{1, 1});
}

TEST_CASE("half dtypes round a single term, but not a single factor") {
  check_elements(add(tensor_of({1000}, {1}, Float16), -1000.3), {-0.5});
  check_elements(mul(tensor_of({0x1p-10}, {1}, Float16), 102400), {100});
  check_elements(add(tensor_of({-60000}, {2}, Float16), tensor_of({100000}, {2}, Int64)), {inf, inf});
}

TEST_CASE("a result is dense, in the order of its inputs' strides") {
  const Tensor transposed = sample({3, 4}, Float32, Arrangement::ColumnMajor);
  CHECK(strides_of(relu(transposed)) == Shape{1, 3});
  CHECK(strides_of(add(sample({4}, Float32), transposed)) == Shape{1, 3});
  CHECK(strides_of(add(sample({3, 4}, Float32), transposed)) == Shape{4, 1});
  CHECK(strides_of(mul(sample({3, 4}, Float32, Arrangement::WithGaps), 2)) == Shape{4, 1});
}

TEST_CASE("element-wise errors name the operator and the argument") {
  const Tensor integers = sample({2, 3}, UInt8);
  CHECK_ERROR(ArgumentError, add(integers, ones({4})), "aten::add.Tensor", "'self'", "[2, 3]", "'other'",
              "[4]");
  CHECK_ERROR(ArgumentError, mul(ones({0}), ones({2})), "aten::mul", "broadcast");
  CHECK_ERROR(ArgumentError, add(integers, integers, 1.0), "aten::add.Tensor", "'alpha' is a float", "uint8");
  CHECK_ERROR(ArgumentError, add(integers, 1, true), "aten::add.Scalar", "'alpha' is a bool");
  CHECK_ERROR(ArgumentError, add(integers, 1, 256), "'alpha' is 256", "uint8");
  CHECK_ERROR(ArgumentError, add(ones({1}), 1, 1e50), "'alpha'", "float32");
  CHECK_ERROR(ArgumentError, relu(sample({2}, Bool)), "aten::relu", "'self'", "bool");

  const Tensor floats = ones({3});
  const Tensor mask = sample({3}, Bool);
  CHECK_ERROR(ArgumentError, sub(floats, mask), "aten::sub.Tensor", "'other'", "bool", "logical_xor");
  CHECK_ERROR(ArgumentError, bitwise_and(integers, 0.5), "aten::bitwise_and", "'other' is float32");
  CHECK_ERROR(ArgumentError, fmod(integers, tensor_of({1, 0, 2}, {3}, Int8)), "aten::fmod", "by zero",
              "'other'");
  CHECK_ERROR(ArgumentError, remainder(integers, 0), "aten::remainder", "by zero", "uint8");
  CHECK_ERROR(ArgumentError, div(integers, 0, "trunc"), "aten::div", "by zero");
  CHECK_ERROR(ArgumentError, div(floats, 2, "up"), "aten::div", "'rounding_mode'", "floor", "up");
  CHECK_ERROR(ArgumentError, pow(integers, -1), "aten::pow", "'exponent' is -1", "uint8");
  CHECK_ERROR(ArgumentError, call("aten::clamp.default", {floats}), "aten::clamp", "'min'", "'max'");
  CHECK_ERROR(ArgumentError, clamp(integers, 300), "aten::clamp", "'min' is 300", "uint8");
  CHECK_ERROR(ArgumentError, hardtanh(integers, -2, -1), "aten::hardtanh", "'max_val' is -1", "uint8");
  CHECK_ERROR(ArgumentError, where(floats, floats, floats), "aten::where", "'condition'", "float32");
  CHECK_ERROR(ArgumentError, where(mask, floats, ones({2})), "'condition' has shape [3]",
              "'other' has shape [2]");
  CHECK_ERROR(ArgumentError, masked_fill(floats, integers, 1), "aten::masked_fill", "'mask'", "uint8");
  CHECK_ERROR(ArgumentError, masked_fill(integers, mask, nan), "'value' is nan", "uint8");
  CHECK_ERROR(ArgumentError, gelu(floats, "fast"), "aten::gelu", "'approximate'", "tanh", "fast");
  CHECK_ERROR(ArgumentError, leaky_relu(floats, 1e300), "aten::leaky_relu", "'negative_slope'", "float32");
}

}  // namespace
}  // namespace opyard
