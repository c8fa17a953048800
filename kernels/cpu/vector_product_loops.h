#pragma once

// Products with a vector for one thread. They read each factor once, in its own dtype.

#include <cstdint>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// The factors are adjacent elements of one dtype, and the sums are of its computed dtype.
struct VectorProductLoops {
  /// Adds the products of `count` pairs to `*sum`.
  void (*add_dot)(void* sum, const void* a, const void* b, std::int64_t count);
  /// Adds `*factor` times each of `count` elements to its counterpart in `sums`.
  void (*add_multiple)(void* sums, const void* a, const void* factor, std::int64_t count);
};

/// For a numeric or complex dtype, with the widest vectors that this CPU has. With `conjugates`, a dot
/// product takes the conjugates of `a`.
VectorProductLoops vector_product_loops(ScalarType dtype, bool conjugates);

}  // namespace opyard::kernels::cpu
