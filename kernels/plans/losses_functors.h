#pragma once

#include "kernels/plans/functors.h"

namespace opyard::kernels::functors {
#include "kernels/plans/losses_functors.inc"
}  // namespace opyard::kernels::functors
