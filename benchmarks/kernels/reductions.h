#pragma once

#include "benchmarks/kernels/case.h"

namespace bench {

inline void add_sum_case(const std::string& family, const Shape& shape, std::int64_t dim) {
  std::int64_t elements = 1;
  for (const std::int64_t size : shape) elements *= size;
  add_case(family, text_of(shape), elements,
           [=]() -> Kernel { return [x = input(shape), dims = Shape{dim}] { return ops::sum(x, dims); }; });
}

inline void add_reduction_cases() {
  add_square_cases("sum", [](std::int64_t n) -> Kernel {
    // Positive terms, so that the checksum is not what is left by cancellation.
    return [x = input({n, n}).abs()] { return ops::sum(x); };
  });
  for (const std::int64_t dim : {0, 1}) {
    const std::string family = "sum_2d_axis" + std::to_string(dim);
    for (const std::int64_t side : sides) add_sum_case(family, {side, side}, dim);
    add_sum_case(family, {262144, 3}, dim);
    add_sum_case(family, {3, 262144}, dim);
  }
  for (const std::int64_t dim : {0, 1, 2}) {
    for (const Shape& shape : {Shape{32, 32, 64}, Shape{64, 128, 128}, Shape{256, 256, 256}}) {
      add_sum_case("sum_3d_axis" + std::to_string(dim), shape, dim);
    }
  }
}

}  // namespace bench
