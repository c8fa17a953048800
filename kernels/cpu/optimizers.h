#pragma once

#include <opyard/dispatcher/operator.h>

namespace opyard::kernels::cpu {

/// The kernel of every fused optimiser. It makes one pass over each parameter and its states.
void optimizer_step(BoxedCall& call);
void check_and_unscale(TensorList self, const Tensor& found_inf, const Tensor& inv_scale);

}  // namespace opyard::kernels::cpu
