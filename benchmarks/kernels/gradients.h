#pragma once

// The kernels of a training step: at the sizes of a small network on 16x16 and 32x32 images, and at those of
// ResNet-18 and GPT-2.

#include <algorithm>

#include "benchmarks/kernels/case.h"

namespace bench {

inline void add_convolution_training_cases() {
  struct Layer {
    const char* kind;
    Shape image;
    std::int64_t outputs, kernel, stride = 1, groups = 1;
  };
  const Layer layers[] = {
      {"small", {32, 1, 16, 16}, 8, 3},
      {"small", {32, 8, 8, 8}, 16, 3},
      {"small", {32, 3, 32, 32}, 8, 3},
      {"small", {32, 8, 16, 16}, 16, 3},
      {"7x7", {8, 3, 224, 224}, 64, 7, 2},
      {"3x3", {8, 64, 56, 56}, 64, 3},
      {"3x3", {8, 256, 14, 14}, 256, 3},
      {"3x3", {8, 512, 7, 7}, 512, 3},
      {"3x3_strided", {8, 64, 56, 56}, 128, 3, 2},
      {"3x3_strided", {8, 256, 14, 14}, 512, 3, 2},
      {"1x1", {8, 256, 56, 56}, 64, 1},
      {"depthwise", {8, 128, 28, 28}, 128, 3, 1, 128},
  };
  for (const Layer& layer : layers) {
    const Shape& image = layer.image;
    const Shape kernel{layer.outputs, image[1] / layer.groups, layer.kernel, layer.kernel};
    const Shape result{image[0], layer.outputs, image[2] / layer.stride, image[3] / layer.stride};
    const Shape stride(2, layer.stride);
    const Shape padding(2, layer.kernel / 2);
    const std::int64_t elements =
        image[0] * std::max(image[1] * image[2] * image[3], result[1] * result[2] * result[3]);
    const auto add = [&](const std::string& family, const std::function<Kernel()>& prepare) {
      add_case(family + layer.kind, text_of(image), elements, prepare);
    };
    if (image[0] == 32) {
      add("conv_", [=]() -> Kernel {
        return [=, x = input(image), w = input(kernel, 2), b = input({layer.outputs}, 3)] {
          return ops::conv2d(x, w, b, stride, padding);
        };
      });
    }
    for (const bool of_input : {true, false}) {
      // A first layer needs no gradient of its input.
      if (of_input && image[1] <= 3) continue;
      add(of_input ? "conv_input_backward_" : "conv_weight_backward_", [=]() -> Kernel {
        return [=, x = input(image), w = input(kernel, 2), g = input(result, 3)] {
          const auto all = ops::convolution_backward(g, x, w, {layer.outputs}, stride, padding, {1, 1}, false,
                                                     {0, 0}, layer.groups, {of_input, !of_input, !of_input});
          return of_input ? std::get<0>(all) : std::get<1>(all);
        };
      });
    }
  }
}

inline Shape halved(const Shape& images) { return {images[0], images[1], images[2] / 2, images[3] / 2}; }

inline void add_image_training_cases() {
  const std::vector<Shape> images = {{32, 16, 8, 8}, {32, 8, 16, 16}, {32, 8, 32, 32}, {8, 64, 112, 112}};
  add_cases_of("max_pool_with_indices", images, [](const Shape& shape) -> Kernel {
    return [x = input(shape)] { return std::get<0>(ops::max_pool2d_with_indices(x, {2, 2})); };
  });
  add_cases_of("max_pool_backward", images, [](const Shape& shape) -> Kernel {
    const ops::Tensor x = input(shape);
    return [x, g = input(halved(shape), 2), indices = std::get<1>(ops::max_pool2d_with_indices(x, {2, 2}))] {
      return ops::max_pool2d_with_indices_backward(g, x, {2, 2}, {2, 2}, {0, 0}, {1, 1}, false, indices);
    };
  });
  add_cases_of("avg_pool", images, [](const Shape& shape) -> Kernel {
    return [x = input(shape)] { return ops::avg_pool2d(x, {2, 2}); };
  });
  add_cases_of("avg_pool_backward", images, [](const Shape& shape) -> Kernel {
    return [x = input(shape), g = input(halved(shape), 2)] {
      return ops::avg_pool2d_backward(g, x, {2, 2}, {2, 2}, {0, 0}, false, true, {});
    };
  });
  add_cases_of("nearest_backward", images, [](const Shape& shape) -> Kernel {
    return [shape, small = halved(shape), g = input(shape)] {
      return ops::upsample_nearest2d_backward(g, {shape[2], shape[3]}, small);
    };
  });
  add_cases_of("bilinear_backward", images, [](const Shape& shape) -> Kernel {
    return [shape, small = halved(shape), g = input(shape)] {
      return ops::upsample_bilinear2d_backward(g, {shape[2], shape[3]}, small, false);
    };
  });
  add_cases_of("reflection_pad_backward", images, [](const Shape& shape) -> Kernel {
    return [x = input(shape), g = input({shape[0], shape[1], shape[2] + 2, shape[3] + 2})] {
      return ops::reflection_pad2d_backward(g, x, {1, 1, 1, 1});
    };
  });
}

inline void add_norm_training_cases() {
  const std::vector<Shape> images = {{32, 8, 16, 16}, {32, 8, 32, 32}, {8, 512, 7, 7}, {8, 64, 112, 112}};
  std::vector<Shape> batches = images;
  batches.push_back({256, 1024});
  add_cases_of("batch_norm_training", batches, [](const Shape& shape) -> Kernel {
    return [x = input(shape), w = input({shape[1]}, 2), means = ops::zeros({shape[1]}),
            variances = ops::ones({shape[1]})] {
      return ops::batch_norm(x, w, w, means, variances, true, 0.1, 1e-5, false);
    };
  });
  add_cases_of("batch_norm_backward", batches, [](const Shape& shape) -> Kernel {
    return [x = input(shape), g = input(shape, 2), w = input({shape[1]}, 3)] {
      return std::get<0>(
          ops::native_batch_norm_backward(g, x, w, {}, {}, w, w, true, 1e-5, {true, true, true}));
    };
  });
  add_cases_of("group_norm_backward", images, [](const Shape& shape) -> Kernel {
    return [shape, x = input(shape), g = input(shape, 2), w = input({shape[1]}, 3),
            s = input({shape[0], 4}, 4)] {
      return std::get<0>(ops::native_group_norm_backward(g, x, s, s, w, shape[0], shape[1],
                                                         shape[2] * shape[3], 4, {true, true, true}));
    };
  });
  add_cases_of(
      "layer_norm_backward", {{32, 64}, {4096, 64}, {512, 768}, {4096, 1024}},
      [](const Shape& shape) -> Kernel {
        return [last = Shape{shape[1]}, x = input(shape), g = input(shape, 2), w = input({shape[1]}, 3),
                s = input({shape[0], 1}, 4)] {
          return std::get<0>(ops::native_layer_norm_backward(g, x, last, s, s, w, w, {true, true, true}));
        };
      });
}

inline void add_gradient_cases() {
  add_convolution_training_cases();
  add_image_training_cases();
  add_norm_training_cases();

  constexpr auto float32 = static_cast<ops::ScalarType>(6);  // The systems share the code, but not the name.
  const std::vector<Shape> matrices = {{32, 4}, {256, 256}, {1024, 1024}};
  add_cases_of("threshold_backward", matrices, [](const Shape& shape) -> Kernel {
    return [x = input(shape), g = input(shape, 2)] { return ops::threshold_backward(g, x, 0); };
  });
  add_cases_of("gelu_backward", matrices, [](const Shape& shape) -> Kernel {
    return [x = input(shape), g = input(shape, 2)] { return ops::gelu_backward(g, x); };
  });
  add_cases_of("softmax_backward", matrices, [](const Shape& shape) -> Kernel {
    return [y = ops::softmax(input(shape), 1), g = input(shape, 2)] {
      return ops::_softmax_backward_data(g, y, 1, float32);
    };
  });
  add_cases_of("log_softmax_backward", matrices, [](const Shape& shape) -> Kernel {
    return [y = ops::log_softmax(input(shape), 1), g = input(shape, 2)] {
      return ops::_log_softmax_backward_data(g, y, 1, float32);
    };
  });

  // The rows of a table, its columns, and how many rows are looked up.
  const std::vector<Shape> tables = {{100, 16, 32}, {1000, 64, 4096}, {50257, 768, 1024}};
  for (const Shape& table : tables) {
    const std::int64_t elements = std::max(table[0], table[2]) * table[1];
    const auto rows = [=] { return ops::remainder(ops::mul(ops::arange(table[2]), 7919), table[0]); };
    add_case("embedding_backward", text_of(table), elements, [=]() -> Kernel {
      return [count = table[0], index = rows(), g = input({table[2], table[1]})] {
        return ops::embedding_dense_backward(g, index, count, -1, false);
      };
    });
    add_case("index_add", text_of(table), elements, [=]() -> Kernel {
      return [x = input({table[0], table[1]}), index = rows(), g = input({table[2], table[1]}, 2)] {
        return ops::index_add(x, 0, index, g);
      };
    });
  }
}

}  // namespace bench
