#include "kernels/plans/unary.h"

#define OPYARD_FUNCTORS "kernels/plans/unary_functors.inc"
#define OPYARD_LIGHT_FUNCTORS Sqrt, Reciprocal, Rsqrt, Angle
#define OPYARD_EXACT_FUNCTORS Neg, Abs, Sign, Ceil, Floor, Round, Trunc
#include "kernels/cpu/functor_loops.inc"
