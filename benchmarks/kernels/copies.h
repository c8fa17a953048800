#pragma once

#include "benchmarks/kernels/case.h"

namespace bench {

inline void add_copy_cases() {
  add_square_cases("cat_rows", [](std::int64_t n) -> Kernel {
    return [x = input({n / 2, n}), y = input({n - n / 2, n}, 2)] { return ops::cat({x, y}, 0); };
  });
  add_square_cases("cat_columns", [](std::int64_t n) -> Kernel {
    return [x = input({n, n / 2}), y = input({n, n - n / 2}, 2)] { return ops::cat({x, y}, 1); };
  });
  add_square_cases("transposing_copy", [](std::int64_t n) -> Kernel {
    return [x = input({n, n}).t()] { return x.contiguous(); };
  });
}

}  // namespace bench
