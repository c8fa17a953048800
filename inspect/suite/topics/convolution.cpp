#include <cmath>
#include <limits>
#include <numeric>
#include <thread>

#include "inspect/suite/suite.h"

namespace opyard::suite::convolution_topic {
namespace {

using enum ScalarType;

/// Lists hold a value for each spatial dimension, or none for the default.
struct Layer {
  Shape input;
  Shape weight;
  Shape stride = {};
  Shape padding = {};
  Shape dilation = {};
  std::int64_t groups = 1;
  bool transposed = false;
  Shape output_padding = {};
};

Layer completed(Layer layer) {
  const std::size_t rank = layer.input.size() - 2;
  for (Shape* list : {&layer.stride, &layer.dilation}) list->resize(rank, 1);
  for (Shape* list : {&layer.padding, &layer.output_padding}) list->resize(rank, 0);
  return layer;
}

Shape result_shape(const Layer& layer) {
  Shape shape{layer.input[0], layer.transposed ? layer.weight[1] * layer.groups : layer.weight[0]};
  for (std::size_t i = 0; i < layer.stride.size(); ++i) {
    const std::int64_t loss = (layer.weight[2 + i] - 1) * layer.dilation[i] - 2 * layer.padding[i];
    const std::int64_t last = layer.input[2 + i] - 1;
    shape.push_back(1 + (layer.transposed ? last * layer.stride[i] + loss + layer.output_padding[i]
                                          : (last - loss) / layer.stride[i]));
  }
  return shape;
}

Shape spatial(const Shape& sizes) { return Shape(sizes.begin() + 2, sizes.end()); }

/// An element of the kernel links one of an image to one of a map, which has an element for each position.
struct Link {
  std::int64_t kernel, image, map;
};

std::vector<Link> links_of(const Layer& layer, const Shape& image, const Shape& map) {
  std::vector<Link> links;
  for_each_index(spatial(layer.weight), [&](const Shape& element) {
    const std::int64_t kernel = position_of(element, spatial(layer.weight));
    std::int64_t next = 0;
    for_each_index(spatial(map), [&](const Shape& position) {
      Link link{kernel, 0, next++};
      for (std::size_t i = 0; i < position.size(); ++i) {
        const std::int64_t at =
            position[i] * layer.stride[i] - layer.padding[i] + element[i] * layer.dilation[i];
        if (at < 0 || at >= image[2 + i]) return;
        link.image = link.image * image[2 + i] + at;
      }
      links.push_back(link);
    });
  });
  return links;
}

/// The input is the image, or if the layer is transposed the map.
Expected reference(const Layer& layer, const Tensor& input, const Tensor& weight, const Numbers& biases) {
  const Shape shape = result_shape(layer);
  const Shape& image = layer.transposed ? shape : layer.input;
  const Shape& map = layer.transposed ? layer.input : shape;
  const std::int64_t image_area = count_of(spatial(image));
  const std::int64_t map_area = count_of(spatial(map));
  const std::int64_t kernel_area = count_of(spatial(layer.weight));
  const std::vector<Link> links = links_of(layer, image, map);

  Numbers out(count_of(shape));
  for (std::size_t i = 0; i < out.size() && !biases.empty(); ++i) {
    out[i] = biases[i / (layer.transposed ? image_area : map_area) % shape[1]];
  }
  const Numbers xs = elements(input);
  const Numbers ws = elements(weight);
  for_each_index({shape[0], layer.weight[0], layer.weight[1]}, [&](const Shape& index) {
    const std::int64_t group = index[1] / (layer.weight[0] / layer.groups);
    const std::int64_t in_image = (index[0] * image[1] + group * layer.weight[1] + index[2]) * image_area;
    const std::int64_t in_map = (index[0] * map[1] + index[1]) * map_area;
    const double* const w = ws.data() + (index[1] * layer.weight[1] + index[2]) * kernel_area;
    const double* const from = xs.data() + (layer.transposed ? in_map : in_image);
    double* const to = out.data() + (layer.transposed ? in_image : in_map);
    for (const Link& link : links) {
      to[layer.transposed ? link.image : link.map] +=
          w[link.kernel] * from[layer.transposed ? link.map : link.image];
    }
  });
  return {input.dtype(), shape, out};
}

Call call_of(const Layer& layer, const Tensor& input, const Tensor& weight, const Value& bias = {}) {
  return {"convolution",
          {input, weight, bias, layer.stride, layer.padding, layer.dilation, layer.transposed,
           layer.output_padding, layer.groups}};
}

/// Samples are small whole numbers, whose products even float32 adds exactly, in any order. But cuDNN may
/// choose Winograd's method or an FFT, and a half dtype is rounded before the bias is added.
Options tolerance(const Suite& suite, ScalarType dtype) {
  if (suite.device().type() != DeviceType::CUDA) return {};
  return {.epsilons = element_size(dtype) == 2 ? 1.0 : 64.0, .scale = element_size(dtype) == 2 ? 100 : 1e5};
}

void check_layer(Suite& suite, const Layer& given, ScalarType dtype = Float32, bool has_bias = true) {
  const Layer layer = completed(given);
  const Tensor input = sample(layer.input, dtype);
  const Tensor weight = sample(layer.weight, dtype, {}, 2);
  const Tensor bias = sample({result_shape(layer)[1]}, dtype, {}, 3);
  suite.check(call_of(layer, input, weight, has_bias ? Value(bias) : Value()),
              {reference(layer, input, weight, has_bias ? elements(bias) : Numbers())},
              tolerance(suite, dtype));
}

void check_backward(Suite& suite, const Layer& given, ScalarType dtype) {
  const Layer layer = completed(given);
  const Shape shape = result_shape(layer);
  const Tensor tensors[] = {sample(layer.input, dtype), sample(layer.weight, dtype, {}, 2),
                            sample({shape[1]}, dtype)};
  const Tensor grad = sample(shape, dtype, {}, 4);
  const Numbers grads = elements(grad);
  // The result is linear in each tensor, so a gradient is what the result gains from a lone 1 in that place.
  std::vector<Expected> gradients;
  for (const Tensor& varied : tensors) {
    gradients.push_back(tabulated(dtype, shape_of(varied), [&](const Shape& index) {
      Numbers lone(varied.numel());
      lone[position_of(index, shape_of(varied))] = 1;
      const Tensor unit = tensor_of(lone, shape_of(varied));
      const Expected gain = &varied == &tensors[0] ? reference(layer, unit, tensors[1], {})
                            : &varied == &tensors[1]
                                ? reference(layer, tensors[0], unit, {})
                                : reference(layer, tensor_of({0}, layer.input), tensors[1], lone);
      return std::inner_product(grads.begin(), grads.end(), gain.numbers.begin(), 0.0);
    }));
  }
  const auto backward = [&](const Tensor& grad_output, const std::vector<bool>& mask) {
    return Call{"convolution_backward",
                {grad_output, tensors[0], tensors[1], Value(), layer.stride, layer.padding, layer.dilation,
                 layer.transposed, layer.output_padding, layer.groups, mask}};
  };
  suite.check(backward(grad, {true, true, true}), gradients, tolerance(suite, dtype));
  suite.check(backward(grad, {false, true, false}), {{dtype, {0}}, gradients[1], {dtype, {0}}},
              tolerance(suite, dtype));
  suite.refuses(backward(tensors[2], {true, true, true}), "'grad_output' has shape");
}

/// For layers too large for that. The products of each tensor with its gradient add up to the same.
void check_large_backward(Suite& suite, const Layer& given) {
  if (!suite.device().is_cpu()) return;
  const Layer layer = completed(given);
  const auto small = [](const Shape& shape, unsigned seed) {
    return tensor_of(elements(uniform_tensor(shape, Int32, -9, 9, seed)), shape);
  };
  const Tensor input = small(layer.input, 1);
  const Tensor weight = small(layer.weight, 2);
  const Tensor grad = small(result_shape(layer), 3);
  const auto dot = [](const Numbers& a, const Tensor& b) {
    return std::inner_product(a.begin(), a.end(), elements(b).begin(), 0.0);
  };
  const double total = dot(reference(layer, input, weight, {}).numbers, grad);
  const std::vector<Tensor> gradients =
      suite.run({"convolution_backward",
                 {grad, input, weight, Value(), layer.stride, layer.padding, layer.dilation, layer.transposed,
                  layer.output_padding, layer.groups, std::vector{true, true, false}}});
  suite.expect(dot(elements(input), gradients[0]) == total, "the input's gradient is the adjoint");
  suite.expect(dot(elements(weight), gradients[1]) == total, "the weight's gradient is the adjoint");
}

void check_channels_last(Suite& suite, ScalarType dtype, std::int64_t groups) {
  const Layer layer = completed({{2, 16, 9, 11}, {32, 16 / groups, 3, 3}, {}, {1, 1}, {}, groups});
  const Tensor input = make_view(sample({count_of(layer.input)}, dtype), layer.input, {1584, 1, 176, 16}, 1);
  const Tensor weight = sample(layer.weight, dtype, {}, 2);
  Options options = tolerance(suite, dtype);
  options.needs_strides = true;
  suite.check(call_of(layer, input, weight), {reference(layer, input, weight, {})}, options);
  suite.expect(strides_of(suite.run(call_of(layer, input, weight))[0]) == Shape{3168, 1, 352, 32},
               "a channels-last input gives a channels-last result");
}

/// Its transforms only add and halve, so they too are exact for small numbers.
void check_winograd(Suite& suite) {
  if (suite.device().type() == DeviceType::CUDA) return;  // These need the exactness of the CPU's own method.
  const auto check = [&](const Layer& given, bool has_infinity) {
    const Layer layer = completed(given);
    Numbers numbers = elements(uniform_tensor(layer.input, Int32, -9, 9));
    if (has_infinity) numbers[numbers.size() / 2 + 10] = std::numeric_limits<double>::infinity();
    const Tensor input = tensor_of(numbers, layer.input);
    const Tensor weight = tensor_of(elements(uniform_tensor(layer.weight, Int32, 1, 9, 2)), layer.weight);
    const Tensor bias = sample({layer.weight[0]}, Float32);
    suite.check(call_of(layer, input, weight, bias), {reference(layer, input, weight, elements(bias))});
  };
  // More tiles than output channels, and then fewer.
  suite.on_every_target([&] { check({{3, 32, 5, 19}, {33, 32, 3, 3}, {}, {1, 2}}, false); });
  check({{1, 48, 9, 10}, {53, 48, 3, 3}}, false);
  check({{1, 32, 8, 8}, {32, 32, 3, 3}, {}, {1, 1}}, true);
}

void check_conv2d(Suite& suite) {
  const Layer layer = completed({{1, 4, 7, 6}, {6, 2, 3, 2}, {2, 2}, {1, 0}, {}, 2});
  const Tensor input = sample(layer.input, Float32);
  const Tensor weight = sample(layer.weight, Float32, {}, 2);
  const Keywords settings = {{"stride", Shape{2}}, {"padding", layer.padding}, {"groups", 2}};
  Expected expected = reference(layer, input, weight, {});
  suite.check({"conv2d", {input, weight}, settings}, {expected});
  expected.shape.erase(expected.shape.begin());
  suite.check({"conv2d", {tensor_of(elements(input), {4, 7, 6}), weight}, settings}, {expected});
}

/// Each call sees its own weights.
void check_concurrent_calls(Suite& suite) {
  if (!suite.device().is_cpu()) return;
  bool right[2] = {true, true};
  const auto convolve = [&](int thread) {
    for (std::int64_t round = 0; round < 20; ++round) {
      const auto value = static_cast<double>(2 * round + thread);
      const Tensor input = tensor_of({1}, {1, 64, 12, 12 + round % 4});
      const Tensor weight = tensor_of({value}, {64, 1, 3, 3});
      const auto out = call("aten::conv2d", {input, weight}, {{"groups", 64}}).to<Tensor>();
      right[thread] = right[thread] && elements(out) == Numbers(out.numel(), 9 * value);
    }
  };
  std::thread other(convolve, 1);
  convolve(0);
  other.join();
  suite.expect(right[0] && right[1], "concurrent convolutions are right");
}

void check_refusals(Suite& suite) {
  const auto refuses = [&](const Layer& layer, std::string_view mention, ScalarType dtype = Float32) {
    suite.refuses(call_of(completed(layer), sample(layer.input, dtype), sample(layer.weight, dtype)),
                  mention);
  };
  constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();
  refuses({{1, 1, 4}, {1, 2}}, "'weight' must have 3 to 5 dimensions");
  refuses({{1, 1, 4}, {1, 1, 2, 2}}, "'input' must have 4 dimensions");
  refuses({{1, 3, 4}, {2, 2, 2}}, "'input' must have 2 channels");
  refuses({{1, 2, 4}, {3, 1, 2}, {}, {}, {}, 2}, "multiple of 'groups'");
  refuses({{1, 1, 4}, {1, 1, 2}, {}, {}, {}, 0}, "'groups' is 0");
  refuses({{1, 1, 4}, {1, 1, 2}, {0}}, "'stride' is [0]");
  refuses({{1, 1, 4}, {1, 1, 2}, {}, {-1}}, "'padding' is [-1]");
  refuses({{1, 1, 4}, {1, 1, 2}, {}, {}, {0}}, "'dilation' is [0]");
  refuses({{1, 1, 4}, {1, 1, 2}, {}, {}, {4}}, "spans 5 elements");
  refuses({{1, 1, 4}, {1, 1, 2}, {}, {huge}}, "overflows");
  refuses({{1, 1, 4}, {1, 1, 3}, {}, {}, {huge}}, "overflows");
  refuses({{1, 1, 0}, {1, 1, 1}}, "only its batch or its channels may be empty");
  refuses({{1, 1, 4}, {1, 1, 0}}, "must not be empty");
  refuses({{1, 1, 4}, {1, 1, 2}, {2}, {}, {}, 1, true, {2}}, "'output_padding' is 2");
  refuses({{1, 1, 4}, {1, 1, 2}, {}, {3}, {}, 1, true}, "'padding' takes 3");
  refuses({{1, 1, 4}, {1, 1, 2}}, "must hold numbers", Bool);

  const Tensor x = sample({1, 1, 2, 2}, Float32);
  suite.refuses({"conv2d", {sample({2, 2}, Float32), x}}, "aten::conv2d: 'input'");
  suite.refuses({"conv2d", {x, sample({1, 1, 2, 2}, Float64)}}, "'weight' is float64");
  suite.refuses({"conv2d", {x, x, sample({1}, Float64)}}, "'bias' is float64");
  suite.refuses({"conv2d", {x, x, sample({2}, Float32)}}, "'bias' must have shape [1]");
  suite.refuses(call_of({{}, {}, {1, 1, 1}, {0}, {1}, 1, false, {0}}, x, x), "'stride' is [1, 1, 1]");
}

void check_conv1d(Suite& suite) {
  const Tensor weight = tensor_of({1, 10}, {1, 1, 2});
  const Tensor row = tensor_of({1, 2, 3}, {1, 3});
  suite.check({"conv1d", {row, weight}}, {{Float32, {1, 2}, {21, 32}}});
  suite.check({"conv1d", {tensor_of({1, 2, 3}, {1, 1, 3}), weight, tensor_of({5}, {1}), Shape{2}, Shape{1}}},
              {{Float32, {1, 1, 2}, {15, 37}}});
  suite.refuses({"conv1d", {row, row}}, "'weight' must have 3 dimensions");
}

void cases(Suite& suite) {
  check_conv1d(suite);
  for (const ScalarType dtype : std::span(all_dtypes).subspan(1)) {
    check_layer(suite, {{2, 4, 7, 9}, {6, 2, 3, 2}, {2, 1}, {1, 3}, {1, 2}, 2}, dtype);
    check_layer(suite, {{2, 4, 3, 5}, {4, 3, 3, 2}, {2, 3}, {1, 0}, {2, 1}, 2, true, {1, 2}}, dtype);
  }
  for (const bool transposed : {false, true}) {
    check_layer(suite, {{2, 3, 600}, {3, 3, 4}, {2}, {5}, {3}, 1, transposed}, Float32, false);
    check_layer(suite, {{1, 2, 4, 5, 6}, {2, 2, 2, 3, 2}, {1, 2, 3}, {1, 0, 2}, {2, 1, 1}, 1, transposed});
    check_layer(suite, {{0, 2, 4}, {2, 2, 3}, {}, {}, {}, 1, transposed});
    // Several blocks of columns, on threads.
    check_layer(suite, {{2, 12, 25, 23}, {12, 12, 5, 5}, {}, {2, 1}, {}, 1, transposed}, Float64);
  }
  check_layer(suite, {{1, 3, 41, 39}, {16, 3, 7, 7}, {2, 2}, {3, 3}}, Float32, false);
  check_layer(suite, {{2, 24, 15, 13}, {20, 24, 1, 1}});
  // Depthwise, grouped and 3-D ways of their own.
  check_layer(suite, {{2, 24, 15, 13}, {24, 1, 3, 3}, {}, {1, 1}, {}, 24});
  check_layer(suite, {{3, 16, 300}, {16, 8, 3}, {2}, {1}, {2}, 2});
  check_layer(suite, {{1, 8, 6, 7, 8}, {8, 8, 3, 3, 3}, {}, {1, 1, 1}}, BFloat16);
  for (const std::int64_t groups : {1, 2, 16}) check_channels_last(suite, Float32, groups);
  check_channels_last(suite, Float64, 1);
  for (const ScalarType dtype : {Float32, Int32}) {
    check_backward(suite, {{2, 4, 6, 5}, {6, 2, 3, 2}, {2, 1}, {1, 0}, {1, 2}, 2}, dtype);
    check_backward(suite, {{2, 4, 3}, {4, 3, 2}, {2}, {1}, {3}, 2, true, {1}}, dtype);
  }
  check_backward(suite, {{1, 2, 3}, {2, 1, 2}, {1}, {0}, {3}, 1, true, {2}}, Float32);
  check_backward(suite, {{1, 1, 3, 4, 3}, {2, 1, 2, 2, 1}, {1, 3, 2}}, Float64);
  check_backward(suite, {{0, 2, 4}, {2, 2, 3}}, Float32);
  // Several samples in a block, and then several blocks in a sample.
  check_large_backward(suite, {{19, 8, 8, 8}, {12, 4, 3, 3}, {}, {1, 1}, {}, 2});
  check_large_backward(suite, {{2, 12, 50, 23}, {4, 12, 5, 5}, {2, 1}, {2, 2}});
  check_winograd(suite);
  check_conv2d(suite);
  check_concurrent_calls(suite);
  check_refusals(suite);
}

const Topic topic("convolution", cases);

}  // namespace
}  // namespace opyard::suite::convolution_topic
