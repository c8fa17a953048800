// The packed layers of a graph, and the eager convolutions that share their loops. The elements are small
// whole numbers, so every sum is exact and must equal that of the unfolded float64 convolution.

#include <limits>

#include <opyard/detail/packed_products.h>
#include <opyard/kernel/parallel.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::packed_products_test {
namespace {

using enum ScalarType;
using detail::FusedActivation;
using Kind = FusedActivation::Kind;
using Sizes = std::vector<std::int64_t>;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

Tensor whole_numbers(IntList sizes) { return randint(-4, 5, sizes).to(Float32); }

bool same_values(const Tensor& a, const Tensor& b, double tolerance = 0) {
  return a.sizes() == b.sizes() && allclose(a, b.to(a.dtype()), tolerance, 0, /*equal_nan=*/true);
}

Tensor channels_last(const Tensor& x) {
  return x.dim() == 3
             ? x
             : x.contiguous(x.dim() == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d);
}

/// Checks `layer` plainly, and with a clamped residual that is beside the result and then in its place.
void check_fills(const detail::PackedProduct& layer, const Tensor& input, const Tensor& expected) {
  const Tensor result = full_like(expected, not_a_number);
  layer.fill(result, input, nullptr, {});
  CHECK(same_values(result, expected));
  const Tensor residual = empty_like(expected).copy_(whole_numbers(expected.sizes()));
  const Tensor clamped = clamp(expected + residual, -20, 30);
  layer.fill(result, input, &residual, {Kind::Clamp, -20, 30});
  CHECK(same_values(result, clamped));
  const Tensor swished = hardswish(expected + residual);
  layer.fill(residual, input, &residual, {Kind::Hardswish});
  CHECK(same_values(residual, swished, 3e-7));
}

void check_linear(std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  CAPTURE(rows, depth, columns);
  const Tensor x = whole_numbers({rows, depth});
  const Tensor weight = rows % 2 == 0 ? whole_numbers({columns, depth}) : whole_numbers({depth, columns}).t();
  const Tensor bias = whole_numbers({columns});
  check_fills(*detail::product_packers()->linear(weight, bias), x, linear(x, weight, bias));
}

struct Layer {
  Sizes input;
  Sizes weight;
  Sizes stride = {1, 1};
  Sizes padding = {0, 0};
  Sizes dilation = {1, 1};
  bool transposed = false;
  std::int64_t transposed_groups = 1;

  std::int64_t groups() const { return transposed ? transposed_groups : input[1] / weight[1]; }
  Tensor operator()(const Tensor& x, const Tensor& w, const Tensor& bias) const {
    return convolution(x, w, bias, stride, padding, dilation, transposed, {0}, groups());
  }
};

void check_convolution(const Layer& layer, float special = 1) {
  CAPTURE(layer.input, layer.weight, layer.stride, special);
  const Tensor x = whole_numbers(layer.input);
  x.data<float>()[x.numel() / 2 + 3] = special;
  const Tensor weight = whole_numbers(layer.weight);
  const Tensor bias = whole_numbers({layer.transposed ? layer.weight[1] * layer.groups() : layer.weight[0]});
  const Tensor expected = layer(x.to(Float64), weight.to(Float64), bias.to(Float64)).to(Float32);
  for (const bool is_last : {false, true}) {
    CAPTURE(is_last);
    const Tensor images = is_last ? channels_last(x) : x;
    const Tensor kernels = is_last ? channels_last(weight) : weight;
    CHECK(same_values(layer(images, kernels, bias), expected));
    if (x.dim() != 4 || layer.transposed) continue;
    const auto packed = detail::product_packers()->convolution(kernels, bias,
                                                               {{layer.stride[0], layer.stride[1]},
                                                                {layer.padding[0], layer.padding[1]},
                                                                {layer.dilation[0], layer.dilation[1]},
                                                                layer.groups()});
    check_fills(*packed, images, channels_last(expected));
  }
}

void check_gradients(const Layer& layer) {
  CAPTURE(layer.input, layer.weight, layer.stride);
  const Tensor x = whole_numbers(layer.input);
  const Tensor weight = whole_numbers(layer.weight);
  const Tensor grad = whole_numbers(layer(x, weight, {}).sizes());
  const auto gradients = [&](const Tensor& g, const Tensor& images, const Tensor& kernels) {
    const auto [of_x, of_weight, of_bias] =
        convolution_backward(g, images, kernels, {}, layer.stride, layer.padding, layer.dilation,
                             layer.transposed, {0}, layer.groups(), {true, true, false});
    return cat({of_x.flatten(), of_weight.flatten()});
  };
  const Tensor expected = gradients(grad.to(Float64), x.to(Float64), weight.to(Float64));
  CHECK(same_values(gradients(grad, x, weight), expected));
  CHECK(same_values(gradients(channels_last(grad), channels_last(x), weight), expected));
}

const Layer depthwise_layers[] = {
    {{2, 19, 11, 18}, {19, 1, 3, 3}, {1, 1}, {1, 1}},
    {{1, 72, 9, 21}, {72, 1, 3, 3}, {2, 2}, {1, 1}},
    {{1, 16, 7, 7}, {16, 1, 5, 5}, {1, 1}, {2, 2}},
    {{1, 9, 20, 19}, {9, 1, 5, 5}, {2, 2}, {2, 0}},
    {{1, 33, 5, 9}, {33, 1, 2, 7}, {1, 1}, {3, 3}},
    {{3, 3, 12, 14}, {3, 1, 3, 4}, {1, 3}, {2, 9}, {2, 2}},
    {{2, 17, 300}, {17, 1, 4}, {1}, {3}, {1}},
    {{2, 10, 5, 6, 9}, {10, 1, 3, 3, 3}, {2, 1, 1}, {1, 1, 1}, {1, 1, 1}},
    {{2, 20, 5, 6}, {20, 1, 4, 3}, {2, 2}, {1, 1}, {1, 1}, true, 20},
    {{1, 20, 9, 10}, {20, 1, 1, 2}, {2, 3}, {0, 1}, {1, 1}, true, 20},
    {{2, 48, 9, 27}, {48, 1, 3, 3}, {1, 1}, {1, 1}},
};

TEST_CASE("a packed linear layer is exact whatever is left over from its tiles and slices") {
  manual_seed(1);
  on_every_target([] {
    std::int64_t rows = 0;
    for (const std::int64_t columns : {1, 16, 24, 40, 63, 64, 72, 100, 128, 131, 47, 90, 8})
      check_linear(++rows, 37, columns);
    check_linear(9, 1100, 150);
    check_linear(1, 600, 200);
    check_linear(800, 1, 20);
  });
}

TEST_CASE("direct convolutions are exact in both layouts") {
  manual_seed(2);
  on_every_target([] {
    check_convolution({{2, 3, 21, 37}, {20, 3, 7, 7}, {2, 2}, {3, 3}});
    check_convolution({{1, 3, 16, 24}, {70, 3, 8, 8}, {8, 8}});
    check_convolution({{1, 70, 9, 8}, {72, 70, 3, 3}, {2, 2}, {1, 1}}, infinity);
    check_convolution({{1, 520, 3, 4}, {5, 520, 2, 1}, {1, 2}, {2, 1}});
    check_convolution({{2, 24, 13, 17}, {27, 8, 3, 2}, {1, 1}, {4, 1}, {3, 2}}, not_a_number);
    check_convolution({{1, 6, 8, 8}, {12, 1, 3, 3}});
    check_convolution({{70, 5, 4, 5}, {7, 5, 3, 3}, {1, 1}, {1, 1}});
    check_convolution({{3, 40, 1, 1}, {50, 40, 1, 1}});
    check_convolution({{2, 16, 4, 5, 6}, {18, 16, 3, 2, 3}, {1, 2, 1}, {1, 0, 1}, {1, 1, 2}});
  });
}

TEST_CASE("channels-last convolutions by Winograd's method are exact, and keep infinities") {
  manual_seed(3);
  on_every_target([] {
    check_convolution({{1, 32, 7, 7}, {32, 32, 3, 3}, {1, 1}, {1, 1}});
    check_convolution({{2, 35, 11, 15}, {69, 35, 3, 3}, {1, 1}, {1, 2}});
  });
  for (const float special : {infinity, not_a_number})
    check_convolution({{1, 32, 20, 20}, {32, 32, 3, 3}, {1, 1}, {1, 1}}, special);
}

TEST_CASE("depthwise convolutions and their gradients are exact in both layouts") {
  manual_seed(4);
  on_every_target([] {
    for (const Layer& layer : depthwise_layers) {
      check_convolution(layer, layer.weight.back() == 3 ? infinity : not_a_number);
      check_gradients(layer);
    }
  });
}

TEST_CASE("convolutions of shifted lines, of windows and across samples, and their gradients, are exact") {
  manual_seed(6);
  const Layer layers[] = {
      {{3, 17, 21, 30}, {14, 17, 3, 3}, {1, 1}, {1, 1}},
      {{90, 4, 5, 6}, {10, 2, 2, 3}, {1, 1}, {1, 2}, {2, 1}},
      {{1, 2, 9000}, {3, 2, 5}, {1}, {0}, {3}},
      {{2, 3, 6, 9, 10}, {4, 3, 3, 2, 3}, {1, 1, 1}, {1, 1, 2}, {1, 1, 1}},
      {{3, 18, 13, 12}, {30, 9, 3, 3}, {2, 2}, {1, 1}},
      {{2, 3, 25, 27}, {26, 3, 5, 5}, {2, 2}, {2, 2}},
      {{3, 10, 7, 6}, {10, 19, 4, 3}, {2, 3}, {1, 0}, {1, 2}, true, 2},
      {{2, 20, 13, 12}, {20, 18, 3, 3}, {1, 1}, {1, 1}, {1, 1}, true},
      {{130, 4, 5, 6}, {10, 2, 2, 3}, {2, 1}, {1, 2}, {2, 1}},
      {{101, 3, 7}, {5, 3, 3}, {2}, {1}, {1}},
      {{1, 130, 6, 6}, {120, 130, 3, 3}, {1, 1}, {1, 1}},
      {{2, 36, 13, 12}, {10, 18, 3, 2}, {1, 1}, {1, 0}},
      {{9, 9, 4, 5}, {20, 9, 3, 3}, {1, 1}, {1, 1}},
      {{2, 40, 3, 3}, {50, 20, 1, 1}},
      {{5, 40, 1, 1}, {50, 40, 1, 1}},
  };
  on_every_target([&] {
    for (const Layer& layer : layers) {
      check_convolution(layer, infinity);
      check_gradients(layer);
    }
  });
}

TEST_CASE("threads share the rows, the columns or the groups of a packed layer") {
  manual_seed(5);
  set_num_threads(3);
  check_linear(300, 100, 40);
  check_linear(2, 700, 400);
  check_convolution({{1, 32, 8, 8}, {200, 32, 3, 3}, {1, 1}, {1, 1}});
  check_convolution({{1, 80, 12, 12}, {100, 16, 3, 3}});
  check_convolution({{2, 40, 31, 30}, {40, 1, 3, 3}, {1, 1}, {1, 1}});
  check_gradients({{3, 16, 21, 20}, {24, 16, 3, 3}, {1, 1}, {1, 1}});
  check_gradients({{1, 130, 6, 6}, {120, 130, 3, 3}, {2, 2}, {1, 1}});
  check_gradients({{3, 40, 31, 30}, {40, 1, 3, 3}, {2, 2}, {1, 1}});
}

TEST_CASE("an infinity in a corner reaches only the gradients of the weights that meet it") {
  const Tensor x = ones({1, 16, 16, 16});
  x.data<float>()[0] = infinity;
  const Tensor gradient = std::get<1>(convolution_backward(
      ones({1, 2, 16, 16}), x, ones({2, 16, 3, 3}), {}, {1}, {1}, {1}, false, {0}, 1, {false, true, false}));
  CHECK(isinf(gradient).sum().item<int>() == 2 * 4);
  CHECK_FALSE(isnan(gradient).any().item<bool>());
}

TEST_CASE("integer convolutions wrap, whether or not float32 could hold their sums") {
  manual_seed(7);
  for (const std::int64_t limit : {100, 30000}) {
    const Tensor x = randint(-limit, limit, {2, 5, 20, 20});
    const Tensor weight = randint(-limit, limit, {6, 5, 3, 3});
    const Tensor exact = conv2d(x.to(Float64), weight.to(Float64)).to(Int64);
    for (const ScalarType dtype : {UInt8, Int8, Int16, Int32, Int64}) {
      CAPTURE(limit, dtype);
      CHECK(equal(conv2d(x.to(dtype), weight.to(dtype)), exact.to(dtype)));
    }
  }
}

TEST_CASE("bfloat16 convolutions are rounded once, and keep denormals") {
  manual_seed(8);
  const Layer layers[] = {{{2, 3, 21, 17}, {20, 3, 5, 5}, {2, 2}, {2, 2}},
                          {{1, 36, 9, 8}, {140, 18, 3, 3}, {1, 1}, {1, 1}},
                          {{2, 301, 40}, {33, 301, 4}, {1}, {1}, {2}}};
  for (const Layer& layer : layers) {
    for (const double scale : {1.0, 0x1p-130}) {
      CAPTURE(layer.input, scale);
      const Tensor x = whole_numbers(layer.input) * scale;
      x.data<float>()[x.numel() / 2] = infinity;
      const Tensor weight = whole_numbers(layer.weight);
      const Tensor bias = whole_numbers({layer.weight[0]}) * scale;
      const Tensor expected =
          layer(x.to(Float64), weight.to(Float64), bias.to(Float64)).to(ScalarType::BFloat16);
      for (const Tensor& images : {x, channels_last(x)})
        CHECK(same_values(layer(images.to(ScalarType::BFloat16), weight.to(ScalarType::BFloat16),
                                bias.to(ScalarType::BFloat16))
                              .to(Float64),
                          expected));
    }
  }
}

TEST_CASE("a fused activation gives what its operator gives") {
  const Tensor x =
      cat({linspace(-9, 9, 37), full({1}, infinity), full({1}, -infinity), full({1}, not_a_number)})
          .view({40, 1});
  const Tensor sums = x.expand({40, 21});
  const auto layer = detail::product_packers()->linear(ones({21, 1}), {});
  const std::pair<FusedActivation, Tensor> cases[] = {{{Kind::Clamp, 0, infinity}, relu(sums)},
                                                      {{Kind::Hardswish}, hardswish(sums)},
                                                      {{Kind::Hardsigmoid}, hardsigmoid(sums)},
                                                      {{Kind::Sigmoid}, sigmoid(sums)},
                                                      {{Kind::Silu}, silu(sums)},
                                                      {{Kind::Gelu}, gelu(sums)},
                                                      {{Kind::GeluTanh}, gelu(sums, "tanh")},
                                                      {{Kind::Tanh}, tanh(sums)}};
  for (const auto& [activation, expected] : cases) {
    CAPTURE(activation.kind);
    const Tensor result = empty({40, 21});
    layer->fill(result, x, nullptr, activation);
    CHECK(same_values(result, expected, activation.kind == Kind::Hardswish ? 3e-7 : 0));
  }
}

TEST_CASE("what the operators would refuse is not packed") {
  const detail::ProductPackers& packers = *detail::product_packers();
  CHECK(packers.linear(ones({2, 3}).to(Float64), {}) == nullptr);
  CHECK(packers.linear(ones({2, 0}), {}) == nullptr);
  CHECK(packers.linear(ones({2, 3}), ones({3})) == nullptr);
  CHECK(packers.convolution(ones({3, 1, 1, 1}), {}, {.groups = 2}) == nullptr);
  CHECK(packers.convolution(ones({3, 1, 1, 1}), {}, {.stride = {0, 1}}) == nullptr);
}

}  // namespace
}  // namespace opyard::packed_products_test
