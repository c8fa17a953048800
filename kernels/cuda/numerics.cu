#include "kernels/plans/numerics.h"

#define OPYARD_FUNCTORS "kernels/plans/numerics_functors.inc"
#include "kernels/cuda/device/functor_kernels.inc"
