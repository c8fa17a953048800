#pragma once

// The in-place and out= forms. A system's program also names `Indices`, its type of `Tensor?[]`.

#include "benchmarks/kernels/case.h"
#include "benchmarks/kernels/indexing.h"

namespace bench {

inline void add_elementwise_form_cases() {
  add_square_cases("add_in_place", [](std::int64_t n) -> Kernel {
    return [x = input({n, n}), y = input({n, n}, 2)] { return x.add_(y); };
  });
  add_square_cases("add_in_place_transposed", [](std::int64_t n) -> Kernel {
    return [x = input({n, n}).t(), y = input({n, n}, 2)] { return x.add_(y); };
  });
  add_square_cases("add_in_place_sliced", [](std::int64_t n) -> Kernel {
    return [x = input({n, 2 * n}).slice(1, 0, n), y = input({n, n}, 2)] { return x.add_(y); };
  });
  add_square_cases("add_in_place_stepped", [](std::int64_t n) -> Kernel {
    return [x = input({n, 2 * n}).slice(1, 0, 2 * n, 2), y = input({n, n}, 2)] { return x.add_(y); };
  });
  add_square_cases("relu_in_place",
                   [](std::int64_t n) -> Kernel { return [x = input({n, n})] { return x.relu_(); }; });
  add_square_cases("add_out", [](std::int64_t n) -> Kernel {
    return [out = input({n, n}), x = input({n, n}), y = input({n, n}, 2)]() mutable {
      return ops::add_out(out, x, y);
    };
  });
  add_square_cases("exp_out", [](std::int64_t n) -> Kernel {
    return [out = input({n, n}), x = input({n, n})]() mutable { return ops::exp_out(out, x); };
  });
}

inline void add_form_cases() {
  add_elementwise_form_cases();
  add_square_cases("sum_out", [](std::int64_t n) -> Kernel {
    return [out = input({n}), x = input({n, n})]() mutable { return ops::sum_out(out, x, Shape{1}); };
  });
  add_square_cases("softmax_out", [](std::int64_t n) -> Kernel {
    return [out = input({n, n}), x = input({n, n})]() mutable { return ops::softmax_out(out, x, 1); };
  });
  add_square_cases("cumsum_out", [](std::int64_t n) -> Kernel {
    return [out = input({n, n}), x = input({n, n})]() mutable { return ops::cumsum_out(out, x, 1); };
  });
  add_square_cases("cat_out", [](std::int64_t n) -> Kernel {
    return [out = input({n, 2 * n}), x = input({n, n})]() mutable { return ops::cat_out(out, {x, x}, 1); };
  });
  add_cases_of("mm_out", {{16, 16}, {256, 256}, {1024, 1024}}, [](const Shape& shape) -> Kernel {
    return [out = input(shape), x = input(shape), y = input(shape, 2)]() mutable {
      return ops::mm_out(out, x, y);
    };
  });
  // The rows that are written, among the 4,096 of a cache, and their length.
  const std::vector<Shape> writes = {{1, 1}, {1, 1024}, {64, 64}, {64, 1024}, {1024, 1024}};
  add_cases_of("index_put_in_place", writes, [](const Shape& shape) -> Kernel {
    const ops::Tensor rows = ops::arange(shape[0]) * 3;
    return [cache = input({4096, shape[1]}), indices = Indices{std::optional(rows)},
            values = input(shape, 2)]() mutable { return ops::index_put_(cache, indices, values); };
  });
  add_cases_of("scatter_add_in_place", writes, [](const Shape& shape) -> Kernel {
    return [table = input({4096, shape[1]}), index = positions(shape, 4096), values = input(shape, 2)] {
      return table.scatter_add_(0, index, values);
    };
  });
}

}  // namespace bench
