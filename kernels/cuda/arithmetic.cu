#include "kernels/plans/arithmetic.h"

#define OPYARD_FUNCTORS "kernels/plans/arithmetic_functors.inc"
#include "kernels/cuda/device/functor_kernels.inc"
