#pragma once

#include "kernels/plans/resampling.h"

namespace opyard::kernels::cpu {

/// Fills `out`, which has elements, by blending along one axis after the other.
void resize_by_filters(const ResizePlan& plan, const Tensor& self, const Tensor& out);

}  // namespace opyard::kernels::cpu
