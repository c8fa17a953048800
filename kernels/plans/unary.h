#pragma once

// Signs, rounding and roots need no plan of their own.

#include "kernels/plans/elementwise.h"

namespace opyard::kernels::functors {
#include "kernels/plans/unary_functors.inc"
}  // namespace opyard::kernels::functors
