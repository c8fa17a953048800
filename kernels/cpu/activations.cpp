#include "kernels/plans/activations.h"

#define OPYARD_FUNCTORS "kernels/plans/activations_functors.inc"
#define OPYARD_LIGHT_FUNCTORS                                                                      \
  Silu, Hardsigmoid, Hardswish, LeakyRelu, LeakyReluBackward, SigmoidBackward, TanhBackward, Gelu, \
      HardsigmoidBackward, HardswishBackward, SoftplusBackward
#define OPYARD_EXACT_FUNCTORS Relu, ThresholdBackward, HardtanhBackward
#include "kernels/cpu/functor_loops.inc"
