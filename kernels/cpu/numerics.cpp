#include "kernels/plans/numerics.h"

#define OPYARD_FUNCTORS "kernels/plans/numerics_functors.inc"
#define OPYARD_LIGHT_FUNCTORS Lerp, Addcmul, Addcdiv
#define OPYARD_EXACT_FUNCTORS Copysign, Frac, NanToNum
#include "kernels/cpu/functor_loops.inc"
