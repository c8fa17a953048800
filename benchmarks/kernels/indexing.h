#pragma once

#include <algorithm>

#include "benchmarks/kernels/case.h"

namespace bench {

/// int64 numbers below `limit`, the same in every system.
inline ops::Tensor positions(const Shape& shape, std::int64_t limit) {
  ops::Tensor tensor = ops::empty_like(ops::arange(1).expand(shape));
  auto* const data = static_cast<std::int64_t*>(data_of(tensor));
  std::minstd_rand random;
  std::generate_n(data, tensor.numel(), [&] { return static_cast<std::int64_t>(random()) % limit; });
  return tensor;
}

inline void add_indexing_cases() {
  // The rows that are looked up, among 8,192, and their length.
  for (const Shape& shape : {Shape{1, 1}, Shape{16, 64}, Shape{8192, 8}, Shape{1024, 64}, Shape{128, 768},
                             Shape{16384, 64}, Shape{1024, 1024}, Shape{16384, 1024}}) {
    add_case("embedding", text_of(shape), shape[0] * shape[1], [=]() -> Kernel {
      return [weight = input({8192, shape[1]}), words = positions({shape[0]}, 8192)] {
        return ops::embedding(weight, words);
      };
    });
  }
}

}  // namespace bench
