#include "kernels/plans/activations.h"

#define OPYARD_FUNCTORS "kernels/plans/activations_functors.inc"
#include "kernels/cuda/device/functor_kernels.inc"
