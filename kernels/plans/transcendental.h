#pragma once

// The transcendental functions need no plan of their own.

#include "kernels/plans/elementwise.h"

namespace opyard::kernels::functors {
#include "kernels/plans/transcendental_functors.inc"
}  // namespace opyard::kernels::functors
