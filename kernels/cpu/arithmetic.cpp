#include "kernels/plans/arithmetic.h"

#define OPYARD_FUNCTORS "kernels/plans/arithmetic_functors.inc"
#define OPYARD_LIGHT_FUNCTORS Add, Sub, AddScaled, Mul, Div, Cube
#define OPYARD_EXACT_FUNCTORS Maximum, Minimum, Clamp
#include "kernels/cpu/functor_loops.inc"
