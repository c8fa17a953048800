#include "kernels/plans/transcendental.h"

#define OPYARD_FUNCTORS "kernels/plans/transcendental_functors.inc"
#include "kernels/cpu/functor_loops.inc"
