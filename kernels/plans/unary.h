#pragma once

// Signs, rounding and roots need no plan of their own.

#include "kernels/plans/elementwise.h"

namespace opyard::kernels {

namespace functors {
#include "kernels/plans/unary_functors.inc"
}  // namespace functors

}  // namespace opyard::kernels
