#include "kernels/plans/unary.h"

#define OPYARD_FUNCTORS "kernels/plans/unary_functors.inc"
#include "kernels/cuda/device/functor_kernels.inc"
