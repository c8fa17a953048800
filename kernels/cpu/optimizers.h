#pragma once

#include <opyard/dispatcher/operator.h>

namespace opyard::kernels::cpu {

/// The kernel of every fused optimiser. It makes one pass over each parameter and its states.
void optimizer_step(BoxedCall& call);

}  // namespace opyard::kernels::cpu
