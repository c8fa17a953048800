#pragma once

#include "benchmarks/kernels/case.h"

namespace bench {

/// Adds a case for each square matrix, and for each of `shapes`.
inline void add_shaped_cases(const std::string& family, std::vector<Shape> shapes,
                             Kernel (*prepare)(const Shape&)) {
  for (const std::int64_t side : sides) shapes.push_back({side, side});
  add_cases_of(family, shapes, prepare);
}

inline void add_norm_cases() {
  add_shaped_cases(
      "softmax_last", {{16384, 10}, {12, 197, 197}, {8, 50257}},
      [](const Shape& shape) -> Kernel { return [x = input(shape)] { return ops::softmax(x, -1); }; });
  add_shaped_cases(
      "softmax_middle", {{32, 32, 64}, {8, 21, 4096}, {64, 128, 128}, {256, 256, 256}},
      [](const Shape& shape) -> Kernel { return [x = input(shape)] { return ops::softmax(x, -2); }; });
  add_shaped_cases("layer_norm", {{4096, 64}, {512, 768}}, [](const Shape& shape) -> Kernel {
    const Shape last{shape.back()};
    return [x = input(shape), last, weight = input(last, 2), bias = input(last, 3)] {
      return ops::layer_norm(x, last, weight, bias);
    };
  });
}

}  // namespace bench
