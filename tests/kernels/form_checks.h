#pragma once

#include <functional>

#include "harness/allocation_count.h"
#include "harness/catch.h"
#include "kernels/samples.h"

/// `write(out)` must give `expected` and allocate nothing, whatever the strides of `out`.
inline void check_out(const opyard::Tensor& expected,
                      const std::function<void(const opyard::Tensor&)>& write) {
  for (const Arrangement arrangement : all_arrangements) {
    CAPTURE(arrangement);
    const opyard::Tensor out = arranged(shape_of(expected), expected.dtype(), arrangement);
    const Shape strides = strides_of(out);
    CHECK(allocations_in([&] { write(out); }) == 0);
    check_elements(out, elements(expected));
    CHECK(strides_of(out) == strides);
  }
}
