#include "kernels/plans/losses_functors.h"

#define OPYARD_FUNCTORS "kernels/plans/losses_functors.inc"
#include "kernels/cpu/functor_loops.inc"
