#define OPYARD_FUNCTORS "kernels/common/logic_functors.inc"
#include "kernels/cpu/functor_loops.inc"
