// The tensor API, and the in-place and out= forms that it rests on.

#include <sstream>

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "harness/tensors.h"

namespace opyard {
namespace {

using enum ScalarType;

std::string printed(const Tensor& x) {
  std::ostringstream text;
  text << x;
  return text.str();
}

void check_same(const Tensor& actual, const NestedList& expected, TensorOptions options = {}) {
  CHECK(printed(actual) == printed(tensor(expected, options)));
}

TEST_CASE("an unsigned number never becomes negative") {
  constexpr std::uint64_t huge = std::uint64_t{1} << 63U;
  const Tensor x = tensor({1.0, 2.0});
  CHECK(tensor(huge - 1).item<std::uint64_t>() == huge - 1);
  CHECK(tensor(huge, {.dtype = ScalarType::UInt64}).item<std::uint64_t>() == huge);
  CHECK(tensor({huge}, {.dtype = Float64}).item<double>() == 0x1p63);
  CHECK_THROWS_AS(tensor({huge}), ArgumentError);
  CHECK_THROWS_AS(x * huge, ArgumentError);
  CHECK_THROWS_AS(huge < x, ArgumentError);
  CHECK_THROWS_AS(x[~std::uint64_t{0}], ArgumentError);
  CHECK_THROWS_AS(Value(huge).to<std::int64_t>(), ArgumentError);
  CHECK_THROWS_AS(tensor(-1).item<std::uint64_t>(), ArgumentError);
}

TEST_CASE("a literal takes its shape from its braces and its dtype from its numbers") {
  CHECK(floats(tensor({{1, 2.5}, {true, 4}})) == std::vector<float>{1, 2.5, 1, 4});
  CHECK(printed(tensor(7)) == "tensor(7, dtype=int64)");
  CHECK(printed(tensor({{7}})) == "tensor([[7]], dtype=int64)");
  CHECK(printed(tensor({true})) == "tensor([true], dtype=bool)");
  CHECK(printed(tensor({{}, {}})) == "tensor(shape=[2, 0], dtype=float32)");
  CHECK(printed(tensor({1}, {.dtype = Int8, .device = DeviceType::Meta})) ==
        "tensor(shape=[1], dtype=int8, device=meta)");
  CHECK_ERROR(ArgumentError, tensor({{1, 2}, {3}}), "ragged", "at [1] is a list of 1", "a list of 2");
  CHECK_ERROR(ArgumentError, tensor({{1, 2}, 3}), "at [1] is a number");
  CHECK_ERROR(ArgumentError, tensor({1, {2, 3}}), "at [1] is a list of 2");
  CHECK_ERROR(ArgumentError, tensor({256}, {.dtype = UInt8}), "uint8 cannot hold 256");
}

TEST_CASE("printing aligns columns, and abridges a large tensor") {
  CHECK(printed(tensor({{1, 2}, {-3.5, 0.1}}).t()) ==
        "tensor([[   1, -3.5],\n        [   2,  0.1]], dtype=float32)");
  CHECK(printed(counting({2, 1, 1})) == "tensor([[[0]],\n\n        [[1]]], dtype=float32)");
  CHECK(printed(counting({1001})) == "tensor([   0,    1,    2, ...,  998,  999, 1000], dtype=float32)");
  CHECK(printed(Tensor()) == "tensor(undefined)");
}

TEST_CASE("item converts the only element") {
  CHECK(tensor({{2.5}}, {.dtype = BFloat16}).item<double>() == 2.5);
  CHECK(tensor(-2.5).item<int>() == -2);
  CHECK(tensor(INT64_MAX).item<std::int64_t>() == INT64_MAX);
  CHECK_ERROR(ArgumentError, tensor(-1).item<std::uint64_t>(), "uint64 cannot hold -1");
  CHECK_ERROR(ArgumentError, tensor({1, 2}).item<int>(), "item");
  CHECK_ERROR(ArgumentError, on_meta({1}).item<int>(), "meta");
}

TEST_CASE("C++ operators take tensors and numbers on either side") {
  const Tensor x = tensor({1, 2, 4});
  check_same((-x + (x * x) - 1) * 2, {-2, 2, 22});
  check_same(1 + (2 * x) - x, {2, 3, 5});
  check_same((x / 2) + (2 / x), {2.5, 2, 2.5});
  check_same(0.5 - x.to(UInt8), {-0.5, -1.5, -3.5});
  for (const Tensor& below : {2 > x, 1 >= x, x < 2, x <= 1, x == 1, 1 == x, x < x * 0 + 2}) {
    check_same(below, {true, false, false});
  }
  for (const Tensor& above : {x > 1, x >= 2, 1 < x, 2 <= x, x != 1, 1 != x})
    check_same(above, {false, true, true});
  const Tensor y = tensor({1.0, 2.0, 4.0});
  (((y += x) *= 3) -= 2) /= x;
  check_same(y, {4, 5, 5.5});
}

TEST_CASE("indices and slices give views") {
  const Tensor x = tensor({{0, 1, 2}, {3, 4, 5}});
  check_same(x[-1][0], 3);
  check_same(x[{Slice{}, 1}], {1, 4});
  check_same(x[{1, Slice{.step = 2}}], {3, 5});
  check_same(x[{Slice{1}, Slice{0, -1}}], {{3, 4}});
  x[0] += 10;
  check_same(x, {{10, 11, 12}, {3, 4, 5}});
  CHECK_ERROR(ArgumentError, x[2], "select");
  CHECK_ERROR(ArgumentError, (x[{0, 0, 0}]), "too many indices (3)", "[2, 3]");
}

TEST_CASE("an in-place form casts down only within a category, and keeps the shape") {
  const Tensor x = tensor({1, 2}, {.dtype = Int8});
  const std::uint64_t version = x.version();
  CHECK(x.add_(tensor({256, 1})).is_same(x));
  CHECK(x.version() > version);
  CHECK_ERROR(ArgumentError, x.mul_(0.5), "aten::mul_.Scalar", "float32", "int8 of 'self'");
  CHECK_ERROR(ArgumentError, x.add_(tensor({{1}, {2}})), "shape [2, 2]", "'self' has [2]");
  check_same(x, {1, 3}, {.dtype = Int8});
}

TEST_CASE("an out= form resizes, casts, and lends its dtype") {
  const Tensor x = tensor({100, 100}, {.dtype = Int8});
  const Tensor out = empty({0});
  check_same(mul_out(out, x, tensor({{1}, {2}})), {{100.0, 100.0}, {200.0, 200.0}});
  check_same(sum_out(out, tensor({0.5, 0.25}), {0}), 0.75);
  check_same(sum_out(tensor(0), tensor({1.5, 1.5}), {0}), 2);
  CHECK_ERROR(ArgumentError, sum_out(out, x, {0}, false, Int8), "'dtype' is int8", "'out' is float32");
  CHECK_ERROR(ArgumentError, relu_out(x, out), "aten::relu.out", "cannot be cast");
  CHECK(relu_out(on_meta({1}), on_meta({2, 3})).sizes() == IntList{2, 3});
}

TEST_CASE("an overlapping write is right or refused") {
  const Tensor x = tensor({{1, 2}, {3, 4}});
  check_same(x.add_(x.t()), {{2, 5}, {5, 8}});
  check_same(mm_out(x, x, x), {{29, 50}, {50, 89}});
  CHECK_ERROR(ArgumentError, make_view(x, {2, 2}, {0, 1}, 0).relu_(), "share memory");
  CHECK_ERROR(ArgumentError, make_view(x, {2, 2}, {1, 1}, 0).relu_(), "share memory");
}

TEST_CASE("a new backend has the derived forms of its kernels, and transfers") {
  Library library("aten");
  library.backend("Far", make_ref<InvertingBackend>());
  library.impl("relu", key("Far"), [](const Tensor& x) { return x.cpu().relu().to(x.device()); });
  const Device far("far");
  const Tensor x = tensor({-1, 2}, {.device = far});
  CHECK(x.to(far).is_same(x));
  check_same(x.relu_(), {0, 2}, {.device = far});
  check_same(relu_out(tensor(0.0).to(far), x).cpu(), {0.0, 2.0});
  CHECK(x[1].item<int>() == 2);
  CHECK_ERROR(ArgumentError, relu_out(tensor(0), x), "'out' is on cpu");
}

}  // namespace
}  // namespace opyard
