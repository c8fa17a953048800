#pragma once

#include "kernels/plans/complex.h"

namespace opyard::kernels::cpu {

/// It reads the parts where they are. The loop of a functor would first make each a complex number.
void run(const PointwisePlan<functors::Compose>& plan, const Tensor& out);

}  // namespace opyard::kernels::cpu
