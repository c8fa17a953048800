#pragma once

// The transcendental functions need no plan of their own.

#include "kernels/plans/elementwise.h"

namespace opyard::kernels {

namespace functors {
#include "kernels/plans/transcendental_functors.inc"
}  // namespace functors

}  // namespace opyard::kernels
