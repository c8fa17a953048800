#include "kernels/plans/transcendental.h"

#define OPYARD_FUNCTORS "kernels/plans/transcendental_functors.inc"
#include "kernels/cuda/device/functor_kernels.inc"
