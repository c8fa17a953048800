#define OPYARD_FUNCTORS "kernels/common/unary_functors.inc"
#include "kernels/cpu/functor_loops.inc"
