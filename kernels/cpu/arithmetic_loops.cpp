#define OPYARD_FUNCTORS "kernels/common/arithmetic_functors.inc"
#include "kernels/cpu/functor_loops.inc"
