#include <cmath>
#include <vector>

#include "harness/catch.h"
#include "plugins/calls.h"

using namespace opyard;
using std::int64_t;
using enum ScalarType;

namespace {

Tensor quantize(const Tensor& x, double scale, int64_t zero_point, ScalarType dtype = UInt8) {
  return aten("quantize_per_tensor", {x, scale, zero_point, dtype});
}
Tensor reals(const Tensor& q) { return aten("dequantize", {q}); }
Tensor integers(const Tensor& q) { return aten("int_repr", {q}); }

/// The integers that stand for `x`, by the dense operators.
Tensor rounded(const Tensor& x, const Tensor& scale, const Tensor& zero_point, ScalarType dtype) {
  const int lowest = dtype == Int8 ? -128 : 0;
  return clamp(round(x * reciprocal(scale)) + zero_point, Scalar(lowest), Scalar(lowest + 255)).to(dtype);
}

}  // namespace

TEST_CASE("quantizing rounds ties to even, and saturates") {
  load_plugin("quantized");
  // Repeated, so that each number meets both a vector and the tail of a loop.
  const Tensor x =
      tensor({0.25, 0.75, 1.25, -0.25, -0.75, 1e30, -1e30, INFINITY, -INFINITY, NAN, 0.0}).repeat({13});
  const Tensor q = quantize(x, 0.5, 3);
  CHECK(same(integers(q), tensor({3, 5, 5, 3, 1, 255, 0, 255, 0, 255, 3}).to(UInt8).repeat({13})));
  CHECK(same(integers(quantize(x, 0.5, -3, Int8)),
             tensor({-3, -1, -1, -3, -5, 127, -128, 127, -128, 127, -3}).to(Int8).repeat({13})));
  CHECK(call("aten::q_scale", {q}) == 0.5);
  CHECK(call("aten::q_zero_point", {q}) == 3);
}

TEST_CASE("quantized results agree with the dense computation") {
  load_plugin("quantized");
  manual_seed(1);
  const std::vector<int64_t> shapes[] = {{0, 2, 4, 4}, {1, 1, 2, 2}, {2, 3, 7, 5}, {3, 5, 70, 67}};
  for (const std::vector<int64_t>& shape : shapes) {
    for (const ScalarType dtype : {UInt8, Int8}) {
      CAPTURE(shape, dtype);
      const Tensor x = (randn(shape) * 3).transpose(2, 3);
      const Tensor q = quantize(x, 0.03, 100, dtype);
      REQUIRE(same(integers(q), rounded(x, tensor(0.03), tensor(100), dtype)));
      const Tensor y = reals(q);
      CHECK(same(y, (integers(q).to(Float32) - 100) * 0.03));
      CHECK(same(reals(relu(q)), relu(y)));
      CHECK(same(reals(max_pool2d(q, {3, 2}, {2, 1}, {1, 0})), max_pool2d(y, {3, 2}, {2, 1}, {1, 0})));
      CHECK(same(reals(q.transpose(0, 3)[1].flatten()), y.transpose(0, 3)[1].flatten()));
      const Tensor other = quantize(randn({x.size(3)}), 0.02, 7, dtype);
      CHECK(same(integers(call("quantized::add", {q, other, 0.04, 50}).to<Tensor>()),
                 rounded(y + reals(other), tensor(0.04), tensor(50), dtype)));

      for (int64_t axis = 0; axis < 4; ++axis) {
        std::vector<int64_t> along(4, 1);
        along[axis] = x.size(axis);
        const Tensor scales = rand(along) * 0.1 + 0.01;
        const Tensor zero_points = randint(0, 128, along);
        const Tensor c =
            aten("quantize_per_channel", {x, scales.flatten(), zero_points.flatten(), axis, dtype});
        CHECK(same(integers(c), rounded(x, scales, zero_points, dtype)));
        CHECK(same(reals(c.clone()), (integers(c) - zero_points) * scales));
        CHECK(same(aten("q_per_channel_scales", {c}), scales.flatten().to(Float64)));
        CHECK(same(aten("q_per_channel_zero_points", {c}), zero_points.flatten()));
        CHECK(call("aten::q_per_channel_axis", {c}) == axis);
        CHECK(c.detach().shares_storage_with(c));
      }
    }
  }
}

TEST_CASE("quantized linear is exact over the whole range of its integers", "[linear]") {
  load_plugin("quantized");
  manual_seed(2);
  const int64_t shapes[][3] = {{0, 4, 3}, {2, 0, 3},    {2, 4, 0},      {1, 67, 5},
                               {9, 1, 1}, {33, 130, 1}, {130, 255, 300}};
  for (const auto& [rows, inputs, outputs] : shapes) {
    for (const int64_t bound : {64, 128}) {
      CAPTURE(rows, inputs, outputs, bound);
      // The scales are powers of two, so that every step before the last rounding is exact.
      const Tensor x =
          aten("_make_per_tensor_quantized_tensor", {randint(0, 256, {rows, inputs}).to(UInt8), 0.5, 120});
      const Tensor w = randint(-bound, bound, {inputs, outputs}).to(Int8).t();
      const Tensor scales = pow(2.0, randint(-3, 0, {outputs}));
      const Tensor bias = randint(-999, 999, {outputs}).to(Float32);
      for (const Tensor& weight :
           {aten("_make_per_tensor_quantized_tensor", {w, 0.25, -5}),
            aten("_make_per_channel_quantized_tensor", {w, scales, randint(-9, 9, {outputs}), 0})}) {
        const Value packed = call("quantized::linear_prepack", {weight, bias});
        const Value y = call("quantized::linear", {x.unsqueeze(0), packed, 128.0, 131});
        const Tensor expected = linear(reals(x), reals(weight), bias).unsqueeze(0);
        CHECK(same(integers(y.tensor()), rounded(expected, tensor(128.0), tensor(131), UInt8)));
      }
    }
  }

  // The greatest sum that there can be: 33025 * 255 * -255.
  const Tensor x = quantize(full({1, 33025}, 255.0), 1, 0);
  const Value packed = call("quantized::linear_prepack", {quantize(full({1, 33025}, -255.0), 1, 127, Int8)});
  CHECK(integers(call("quantized::linear", {x, packed, 0x1p24, 200}).to<Tensor>()).item<int>() == 72);
}

TEST_CASE("faulty quantized arguments are refused") {
  load_plugin("quantized");
  const Tensor x = ones({2, 3});
  for (const double scale : {0.0, -1.0, 1e-60, HUGE_VAL, std::nan("")})
    CHECK_ERROR(ArgumentError, quantize(x, scale, 0), "a scale must be positive");
  CHECK_ERROR(ArgumentError, quantize(x, 1, -1), "from 0 to 255", "-1");
  CHECK_ERROR(ArgumentError, quantize(x, 1, 128, Int8), "from -128 to 127", "128");
  CHECK_ERROR(ArgumentError, quantize(x, 1, 0, Int32), "uint8 or int8", "int32");
  CHECK_ERROR(ArgumentError, quantize(x.to(Float64), 1, 0), "must be float32");

  const auto per_channel = [&](const Tensor& scales, int64_t axis) {
    return aten("quantize_per_channel", {x, scales, tensor({0, 0, 0}), axis, Int8});
  };
  CHECK_ERROR(ArgumentError, per_channel(ones({3}), 2), "'axis' must be from 0 to 1", "but is 2");
  CHECK_ERROR(ArgumentError, per_channel(ones({3}), 0), "2 channels");
  CHECK_ERROR(ArgumentError, per_channel(tensor({1.0, 0.0, 1.0}), 1), "a scale must be positive");
  for (const ScalarType dtype : {ScalarType::Complex64, ScalarType::UInt64}) {
    CHECK_ERROR(ArgumentError, aten("quantize_per_channel", {x, ones({3}), make_tensor({3}, dtype), 1, Int8}),
                "'zero_points'", to_string(dtype));
  }
  const Tensor c = per_channel(ones({3}), 1);
  CHECK_ERROR(ArgumentError, c.t(), "aten::t", "per channel");
  CHECK_ERROR(ArgumentError, call("aten::q_scale", {c}), "per channel");
  CHECK_ERROR(ArgumentError, call("quantized::linear_prepack", {c}), "axis 0");

  const Tensor q = quantize(x, 1, 0);
  const Tensor w = quantize(x, 1, 0, Int8);
  CHECK_ERROR(ArgumentError, call("quantized::add", {q, x, 1.0, 0}), "'qb' is not quantized");
  CHECK_ERROR(ArgumentError, call("quantized::linear_prepack", {q}), "int8 matrix");
  CHECK_ERROR(ArgumentError, call("quantized::linear_prepack", {w, ones({3})}), "float32[2]");
  CHECK_ERROR(ArgumentError,
              call("quantized::linear", {q.t(), call("quantized::linear_prepack", {w}), 1.0, 0}),
              "last dimension of 3", "[3, 2]");
  CHECK_ERROR(DispatchError, q + q, "aten::add.Tensor has no kernel for QuantizedCPU");
  CHECK_ERROR(ArgumentError, copy_into(integers(q), q), "QuantizedCPU");
}

TEST_CASE("an empty quantized tensor has its scheme") {
  load_plugin("quantized");
  const Tensor q =
      aten("_empty_affine_quantized", {{2, 3}}, {{"dtype", UInt8}, {"scale", 0.5}, {"zero_point", 3}});
  CHECK((q.sizes() == IntList{2, 3} && call("aten::qscheme", {q}) == 0 && call("aten::q_scale", {q}) == 0.5));
  const Tensor scales = tensor({0.5, 0.25, 2.0});
  const auto by_channel = [&](int64_t axis) {
    return aten("_empty_per_channel_affine_quantized", {{2, 3}},
                {{"scales", scales}, {"zero_points", arange(3)}, {"axis", axis}, {"dtype", Int8}});
  };
  CHECK(call("aten::qscheme", {by_channel(1)}) == 1);
  CHECK(same(aten("q_per_channel_scales", {by_channel(1)}), scales.to(Float64)));
  CHECK_ERROR(ArgumentError, by_channel(0), "2 channels");
  CHECK_ERROR(ArgumentError, aten("_empty_affine_quantized", {{2, 3}}), "'dtype' must be given");
}
