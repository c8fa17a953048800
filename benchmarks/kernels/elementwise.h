#pragma once

#include "benchmarks/kernels/case.h"

namespace bench {

inline void add_elementwise_cases() {
  add_square_cases("add", [](std::int64_t n) -> Kernel {
    return [x = input({n, n}), y = input({n, n}, 2)] { return ops::add(x, y); };
  });
  add_square_cases("add_row", [](std::int64_t n) -> Kernel {
    return [x = input({n, n}), y = input({n}, 2)] { return ops::add(x, y); };
  });
  add_square_cases("add_column", [](std::int64_t n) -> Kernel {
    return [x = input({n, n}), y = input({n, 1}, 2)] { return ops::add(x, y); };
  });
  add_square_cases("add_transposed", [](std::int64_t n) -> Kernel {
    return [x = input({n, n}), y = input({n, n}, 2).t()] { return ops::add(x, y); };
  });
  add_square_cases("exp",
                   [](std::int64_t n) -> Kernel { return [x = input({n, n})] { return ops::exp(x); }; });
  add_square_cases("tanh",
                   [](std::int64_t n) -> Kernel { return [x = input({n, n})] { return ops::tanh(x); }; });
  add_square_cases("gelu",
                   [](std::int64_t n) -> Kernel { return [x = input({n, n})] { return ops::gelu(x); }; });
}

}  // namespace bench
