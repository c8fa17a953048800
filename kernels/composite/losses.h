#pragma once

#include "kernels/plans/losses.h"

namespace opyard::kernels::composite {

/// `losses` themselves, their mean or their sum.
Tensor reduced_loss(const Tensor& losses, LossReduction reduction);

}  // namespace opyard::kernels::composite
