#include "kernels/plans/activations.h"

#define OPYARD_FUNCTORS "kernels/plans/activations_functors.inc"
#include "kernels/cpu/functor_loops.inc"
