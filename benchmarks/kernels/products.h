#pragma once

#include <algorithm>

#include "benchmarks/kernels/case.h"

namespace bench {

/// A product of an m by k and a k by n matrix.
struct Product {
  std::int64_t m, k, n;
};

inline void add_product_cases(const std::string& family, const std::vector<Product>& products,
                              Kernel (*prepare)(Product)) {
  for (const Product p : products) {
    add_case(family, text_of({p.m, p.k, p.n}), std::max({p.m * p.k, p.k * p.n, p.m * p.n}),
             [=] { return prepare(p); });
  }
}

inline void add_matrix_cases() {
  add_product_cases("mm",
                    {{1, 1, 1},
                     {8, 8, 8},
                     {32, 32, 32},
                     {128, 128, 128},
                     {256, 256, 256},
                     {1024, 1024, 1024},
                     {2048, 512, 1}},
                    [](Product p) -> Kernel {
                      return [a = input({p.m, p.k}), b = input({p.k, p.n}, 2)] { return ops::mm(a, b); };
                    });
  add_product_cases(
      "mm_transposed", {{32, 32, 32}, {256, 256, 256}, {1024, 1024, 1024}}, [](Product p) -> Kernel {
        return [a = input({p.k, p.m}).t(), b = input({p.n, p.k}, 2).t()] { return ops::mm(a, b); };
      });
  // A transformer's layer on a few tokens, with its weights stored either way round.
  const std::vector<Product> layers = {{1, 768, 3072}, {8, 768, 3072}, {32, 3072, 768}, {128, 768, 2304}};
  add_product_cases("addmm", layers, [](Product p) -> Kernel {
    return [x = input({p.m, p.k}), w = input({p.k, p.n}, 2), b = input({p.n}, 3)] {
      return ops::addmm(b, x, w);
    };
  });
  add_product_cases("linear", layers, [](Product p) -> Kernel {
    return [x = input({p.m, p.k}), w = input({p.n, p.k}, 2), b = input({p.n}, 3)] {
      return ops::linear(x, w, b);
    };
  });
  for (const Shape& shape : {Shape{4, 4, 4}, Shape{512, 16, 16}, Shape{32, 64, 64}, Shape{8, 256, 256}}) {
    add_case("bmm", text_of(shape), shape[0] * shape[1] * shape[2],
             [=]() -> Kernel { return [a = input(shape), b = input(shape, 2)] { return ops::bmm(a, b); }; });
  }
}

/// Twelve heads of 64 features, as in GPT-2.
inline void add_attention_cases() {
  for (const bool causal : {false, true}) {
    for (const Shape& lengths : {Shape{1, 512}, Shape{16, 16}, Shape{128, 128}, Shape{1024, 1024}}) {
      if (causal && lengths[0] == 1) continue;
      add_case(causal ? "attention_causal" : "attention", text_of(lengths), 12 * 64 * lengths[1],
               [=]() -> Kernel {
                 return [causal, q = input({1, 12, lengths[0], 64}), k = input({1, 12, lengths[1], 64}, 2),
                         v = input({1, 12, lengths[1], 64}, 3)] {
                   return ops::scaled_dot_product_attention(q, k, v, {}, 0, causal);
                 };
               });
    }
  }
}

/// Those of ResNet-18, and one of ResNet-50's 1x1 layers.
inline void add_convolution_cases() {
  struct Layer {
    const char* family;
    std::int64_t inputs, outputs, side, kernel, stride;
  };
  constexpr Layer layers[] = {
      {"conv_7x7", 3, 64, 224, 7, 2},           {"conv_3x3", 64, 64, 56, 3, 1},
      {"conv_3x3", 128, 128, 28, 3, 1},         {"conv_3x3", 256, 256, 14, 3, 1},
      {"conv_3x3", 512, 512, 7, 3, 1},          {"conv_3x3_strided", 64, 128, 56, 3, 2},
      {"conv_3x3_strided", 256, 512, 14, 3, 2}, {"conv_1x1_strided", 128, 256, 28, 1, 2},
      {"conv_1x1", 256, 64, 56, 1, 1},
  };
  for (const Layer& layer : layers) {
    for (const std::int64_t batch : {1, 8}) {
      const Shape image{batch, layer.inputs, layer.side, layer.side};
      const Shape kernel{layer.outputs, layer.inputs, layer.kernel, layer.kernel};
      const Shape stride(2, layer.stride);
      const Shape padding(2, layer.kernel / 2);
      const std::int64_t elements = layer.inputs * std::max(batch * layer.side * layer.side,
                                                            layer.outputs * layer.kernel * layer.kernel);
      add_case(layer.family, text_of(image), elements, [=]() -> Kernel {
        return [=, x = input(image), w = input(kernel, 2)] { return ops::conv2d(x, w, {}, stride, padding); };
      });
    }
  }
}

}  // namespace bench
