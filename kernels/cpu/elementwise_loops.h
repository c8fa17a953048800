#pragma once

#include "kernels/cpu/map.h"

namespace opyard::kernels::cpu {

/// The functors of kernels/common/functors.inc as loops. Here `a` and `b` are inputs, and `c` the constant.
struct ElementwiseLoops {
  RowLoops add;           ///< a + b
  RowLoops add_constant;  ///< a + c
  RowLoops add_scaled;    ///< a + b * c
  RowLoops mul;           ///< a * b
  RowLoops mul_constant;  ///< a * c
  RowLoops relu;
};

/// Those compiled for the widest vectors that this CPU has.
const ElementwiseLoops& elementwise_loops();

}  // namespace opyard::kernels::cpu
