#include "kernels/plans/logic.h"

#define OPYARD_FUNCTORS "kernels/plans/logic_functors.inc"
#include "kernels/cuda/device/functor_kernels.inc"
