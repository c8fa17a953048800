#include "kernels/plans/logic.h"

#define OPYARD_FUNCTORS "kernels/plans/logic_functors.inc"
#define OPYARD_LIGHT_FUNCTORS Eq, Ne, Lt, Gt, Le, Ge
#define OPYARD_EXACT_FUNCTORS Where
#include "kernels/cpu/functor_loops.inc"
