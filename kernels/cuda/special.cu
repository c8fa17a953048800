#include "kernels/plans/special.h"

#define OPYARD_FUNCTORS "kernels/plans/special_functors.inc"
#include "kernels/cuda/device/functor_kernels.inc"
