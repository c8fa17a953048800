#pragma once

#include "kernels/cpu/small_products.h"

namespace opyard::kernels::cpu {

/// These run on one thread, and read the factors where they lie.
template <class T>
struct SmallProductLoops {
  /// Adds up multiples of the rows of the right factor, which must be dense.
  void (*by_rows)(const SmallProducts<T>& products);
  /// Takes a dot product for each result. The rows of the left factor and the columns of the right must be
  /// dense.
  void (*by_dots)(const SmallProducts<T>& products);
};

/// Those compiled for the widest vectors that this CPU has.
template <class T>
SmallProductLoops<T> small_product_loops();

}  // namespace opyard::kernels::cpu
