#pragma once

#include "benchmarks/kernels/case.h"

namespace bench {

/// Windows with a stride of 2, over images in each format.
inline void add_max_pool_cases(const std::string& family, std::int64_t kernel, std::int64_t padding) {
  const auto pooling = [=](const ops::Tensor& x) -> Kernel {
    return [=] { return ops::max_pool2d(x, {kernel, kernel}, {2, 2}, {padding, padding}); };
  };
  for (const Shape& shape : {Shape{1, 1, 2, 2}, Shape{1, 4, 16, 16}, Shape{1, 512, 14, 14},
                             Shape{1, 64, 32, 32}, Shape{1, 64, 112, 112}, Shape{20, 64, 112, 112}}) {
    const std::int64_t elements = shape[0] * shape[1] * shape[2] * shape[3];
    add_case(family, text_of(shape), elements, [=] { return pooling(input(shape)); });
    add_case(family + "_channels_last", text_of(shape), elements,
             [=] { return pooling(input({shape[0], shape[2], shape[3], shape[1]}).permute({0, 3, 1, 2})); });
  }
}

inline void add_pooling_cases() {
  add_max_pool_cases("max_pool_3x3", 3, 1);
  add_max_pool_cases("max_pool_2x2", 2, 0);
}

}  // namespace bench
